PYTHON ?= python3
VENV ?= .venv
device ?= cuda
BIN := $(VENV)/bin
PYTEST := OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses=2

.PHONY: run test test-large test-all lint install benchmark gpu-check results

run: install
	$(BIN)/python -m bench $(ARGS)

test: install
	@# Or, where Python is told to keep no bytecode, each process of a test would compile it anew.
	$(BIN)/python -m compileall -q bench
	$(PYTEST) -m "not large" --dist=loadfile

# A few of them take minutes, so a worker that has finished takes from the other.
test-large: install
	$(PYTEST) -m large --dist=worksteal

test-all: test test-large

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

benchmark: install
	$(BIN)/python benchmarks/reflective.py
	$(BIN)/python benchmarks/release.py
	$(BIN)/python benchmarks/paravmf.py
	$(BIN)/python benchmarks/llm.py
	$(BIN)/python benchmarks/report.py
	$(BIN)/python benchmarks/checks.py
	$(BIN)/python benchmarks/judge.py
	$(BIN)/python benchmarks/judge_passes.py
	$(BIN)/python benchmarks/interfaces.py

results: install
	$(BIN)/python benchmarks/results.py

gpu-check: install
	$(BIN)/python benchmarks/gpu_check.py --device $(device)

install: $(VENV)/installed

$(VENV)/installed: setup.cfg constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))' || \
		{ echo "error: $(PYTHON) is not Python 3.11 to 3.13. Name one with PYTHON=." >&2; exit 1; }
	@# An environment keeps the Python that first made it, so one of another version is cleared.
	$(PYTHON) -m venv $(VENV) $$([ "$$($(BIN)/python -V 2>&1)" = "$$($(PYTHON) -V)" ] || \
		[ ! -f $(VENV)/pyvenv.cfg ] || echo --clear)
	$(BIN)/python -m pip install --constraint constraints.txt --editable ".[dev]"
	touch $@

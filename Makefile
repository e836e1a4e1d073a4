PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run test test-all lint install benchmark

run: install
	$(BIN)/python -m bench $(ARGS)

test: install
	$(BIN)/python -m pytest -m "not large"

test-all: test
	$(BIN)/python -m pytest -m large

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

benchmark: install
	$(BIN)/python benchmarks/reflective.py
	$(BIN)/python benchmarks/paravmf.py
	$(BIN)/python benchmarks/report.py

install: $(VENV)/installed

$(VENV)/installed: setup.cfg constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --constraint constraints.txt --editable ".[dev]"
	touch $@

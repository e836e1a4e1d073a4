"""Opening a model with `transformers`: quietly, with no remote code, and with no weight missing."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bench.errors import BenchError


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Silence the reports of `transformers`, and make its faults one line."""
    from transformers.utils import logging as reports

    verbosity, bars = reports.get_verbosity(), reports.is_progress_bar_enabled()
    reports.set_verbosity(logging.ERROR)
    reports.disable_progress_bar()
    try:
        yield
    except Exception as error:  # Its own, safetensors', pickle's and the OS's.
        reason = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise BenchError(f"Cannot load the model '{name}': {reason}") from error
    finally:
        reports.set_verbosity(verbosity)
        if bars:
            reports.enable_progress_bar()


def open_model(
    kind: Any, name: str, folder: Path, use: str, unused: tuple[str, ...] = (), **options: Any
) -> Any:
    """`use` is for the message. Weights whose names start with one of `unused` may be lacking."""
    with loading(name):
        model, report = kind.from_pretrained(
            folder, output_loading_info=True, trust_remote_code=False, **options
        )
    # `transformers` fills the gaps with random numbers.
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith(unused)):
        raise BenchError(f"The model '{name}' does not suit {use}: it lacks {missing[0]}.")
    return model.eval()

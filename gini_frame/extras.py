"""Optional dependencies."""

from importlib import import_module
from typing import Any


def require(module: str, *, extra: str) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ImportError(
            f"this needs {module}, from the '{extra}' extra; "
            f'in the gini_frame folder, run: pip install ".[{extra}]"'
        ) from error

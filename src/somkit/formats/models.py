"""Saving and loading models."""

import os
from typing import Any

from .model_file import read_model, write_model


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted model. An existing file is replaced only once the new one is whole."""
    write_model(model, path)


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save` wrote. A damaged, foreign or newer file raises ValueError."""
    return read_model(path)

"""Warnings that point at the user's own line."""

import os
import warnings
from pathlib import Path

_PACKAGE = f"{Path(__file__).parent}{os.sep}"


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn from the nearest frame outside somkit, however deep the call."""
    warnings.warn(message, category, skip_file_prefixes=(_PACKAGE,))

"""Importing the libraries that only one of the package's extras installs."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needing(extra: str, subject: str) -> Iterator[None]:
    """Around an import: if it fails, say that `subject` needs this extra, and how to install it."""
    try:
        yield
    except ImportError as error:
        raise ImportError(f"{subject} needs an extra: pip install 'somkit[{extra}]'") from error

"""Writing a file so that a failed or interrupted run never damages what was there."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` only if the block succeeds."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: the folder {target.parent} does not exist.")
    if target.exists() and not target.is_file():
        raise OSError(f"Cannot write {path}: it is a folder or a device, not a file.")
    # A folder rather than a file: the draft keeps its extension and gets the usual permissions.
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".somkit-") as folder:
        draft = Path(folder, target.name)
        try:
            yield draft
            with draft.open("r+b") as written:
                os.fsync(written.fileno())
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            raise OSError(error.errno, os.strerror(error.errno), os.fspath(path)) from None
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)

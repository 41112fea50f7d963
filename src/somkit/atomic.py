"""Writing a file so that a failed or interrupted run never damages what was there."""

import errno
import os
import platform
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

if sys.platform != "win32":
    import fcntl

_PREFIX = ".somkit-"
_LOCK = ".lock"


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` only if the block succeeds."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: the folder {target.parent} does not exist.")
    if target.exists() and not target.is_file():
        raise OSError(f"Cannot write {path}: it is a folder or a device, not a file.")
    _remove_abandoned_drafts(target)
    # A folder rather than a file, so that the draft keeps its name. Not tempfile's: on Windows it gives the
    # file an ACL for its owner alone, and tries one name after another where it may not write.
    folder = target.with_name(_PREFIX + os.urandom(8).hex())
    draft = folder / target.name
    try:
        folder.mkdir()
        with (folder / _LOCK).open("w", encoding="utf-8") as lock:
            if _lock(lock):
                print(platform.node(), file=lock, flush=True)
            if target.exists() and sys.platform != "win32":  # the draft of a private file is private too
                with suppress(OSError):  # FAT and some network drives have no modes
                    folder.chmod(folder.stat().st_mode & ~0o077)
            yield draft
            with draft.open("r+b") as written:
                os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        if error.errno and (is_full or str(error.filename).startswith(str(folder))):
            raise OSError(error.errno, os.strerror(error.errno), os.fspath(path)) from None
        raise
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _lock(file: TextIO) -> bool:
    """Try to lock a file until it is closed or the process dies. On Windows, having it open does that."""
    if sys.platform != "win32":
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            return False
    return True


def _remove_abandoned_drafts(target: Path) -> None:
    """Remove what killed processes left. A lock names its machine, since it may not hold on another."""
    for folder in target.parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):
            with (folder / _LOCK).open("r+", encoding="utf-8", errors="replace") as lock:
                machine = lock.read()
                is_ours = machine == f"{platform.node()}\n" or (machine and (folder / target.name).exists())
                if folder.is_symlink() or not (is_ours and _lock(lock)):
                    continue
            (folder / _LOCK).unlink()  # which Windows refuses while the writer lives
            shutil.rmtree(folder)

"""The files of a table, in the order they were written, and the columns that their paths add."""

import glob
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple, TypeGuard
from urllib.parse import unquote

import pyarrow as pa

from ..columns.names import natural_order
from ..types import Paths

_HIDDEN = ("_", ".")  # Spark and Dask put _SUCCESS, _temporary/ and checksums beside the data
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


class File(NamedTuple):
    """One file of a table. `source` tells it from the others; `partition` is from folders like year=2024.

    `description` is its row in a sheet of samples.
    """

    path: Path
    source: str | None
    partition: dict[str, pa.Scalar]
    description: Mapping[str, pa.Scalar] = {}


def are_paths(given: object) -> TypeGuard[Paths]:
    """Whether a table is given by its path or paths, rather than in memory."""
    items = given if isinstance(given, list | tuple) else [given]
    return all(isinstance(item, str | os.PathLike) for item in items)


def files_of(paths: Paths) -> list[Path]:
    """The files that a path, a folder, a glob or a list of them names. part.2 comes before part.10."""
    return [file for _, files in _found(paths) for file in files]


def table_files(paths: Paths) -> list[File]:
    """The files of a table, each with the cells that its rows get from its path."""
    if not (found := list(_found(paths))):
        raise ValueError("The list of files is empty.")
    files = [file for _, files in found for file in files]
    try:
        root = os.path.commonpath([os.path.abspath(folder) for folder, _ in found])  # noqa: PTH100
        below = [Path(os.path.relpath(file, root)) for file in files]
    except ValueError:  # on several drives
        below = files
    pairs = list(map(_partition, below))
    keys = dict.fromkeys(key for pair in pairs for key in pair)
    columns = {key: _partition_column([pair.get(key, _HIVE_NULL) for pair in pairs]) for key in keys}
    return [
        File(file, at.as_posix() if len(files) > 1 else None, {key: columns[key][number] for key in keys})
        for number, (file, at) in enumerate(zip(files, below, strict=True))
    ]


def is_zarr(path: Path) -> bool:
    """Whether this is a Zarr store, a folder that counts as one file."""
    return path.suffix.lower() == ".zarr" or any((path / name).exists() for name in ("zarr.json", ".zgroup"))


def _partition(file: Path) -> dict[str, str]:
    pairs = (name.partition("=") for name in file.parts[:-1])
    return {unquote(key): unquote(value) for key, equals, value in pairs if key and equals}


def _partition_column(texts: Sequence[str]) -> pa.Array:
    cells = pa.array([None if text == _HIVE_NULL else text for text in texts], pa.string())
    are_integers = all(re.fullmatch(rf"0|-?[1-9]\d{{0,17}}|{_HIVE_NULL}", text, re.ASCII) for text in texts)
    return cells.cast(pa.int64()) if are_integers else cells


def _found(paths: Paths) -> Iterator[tuple[Path, list[Path]]]:
    """For each path, the folder that it names outright, and its files."""
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        if (path := Path(path).expanduser()).is_dir() and not is_zarr(path):
            files = _matches(path, "**/*")
            # A cytometer's folder also holds its workspace, and often a sheet of the samples.
            files = [file for file in files if file.suffix.lower() == ".fcs"] or files
            if len(kinds := {file.suffix.lower(): file for file in files}) > 1:
                one, other, *_ = kinds.values()
                raise ValueError(
                    f"{path}: Is a directory with several kinds of file in it, such as {one.name!r} and "
                    f"{other.name!r}. Name the tables, like '{path / '**' / f'*{one.suffix}'}'."
                )
            yield path, files
        elif not path.exists() and glob.has_magic(str(path)):
            root = Path(*takewhile(lambda name: not glob.has_magic(name), path.parts))
            yield root, _matches(root, str(path.relative_to(root)))
        else:
            yield path.parent, [path]


def _matches(root: Path, pattern: str) -> list[Path]:
    hidden = () if any(name.startswith(_HIDDEN) for name in Path(pattern).parts) else _HIDDEN
    found = map(Path, glob.glob(pattern, root_dir=root, recursive=True))  # noqa: PTH207
    shown = [root / at for at in found if not any(name.startswith(hidden) for name in at.parts)]
    files = sorted(filter(Path.is_file, shown), key=lambda file: (natural_order(file.as_posix()), file))
    if not files:
        raise FileNotFoundError(f"There is no file like {root / pattern}.")
    return files

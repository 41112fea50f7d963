"""Checking the output paths before the work starts."""

from collections.abc import Iterable
from pathlib import Path


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuse an output that cannot be written, or that would replace an input or another output."""
    taken = [(path, "an input") for path in inputs if path is not None]
    for output in outputs:
        if output is None or str(output) == "-":
            continue
        if output.is_dir():
            raise OSError(f"Cannot write {output}: it is a folder.")
        if not output.resolve().parent.is_dir():
            raise OSError(f"Cannot write {output}: the folder {output.parent} does not exist.")
        for path, role in taken:
            if _same_file(output, Path("/dev/stdin") if str(path) == "-" else path.expanduser()):
                raise ValueError(
                    f"{output} is also {role} of this command. Choose another name for the output."
                )
        taken.append((output, "another output"))


def check_suffix(path: Path | None, *suffixes: str) -> None:
    if path is not None and path.suffix.lower() not in suffixes:
        raise ValueError(f"Cannot write {path}: its name must end in {' or '.join(suffixes)}.")


def check_not_both_printed(table: Path | None, json: bool) -> None:
    if json and str(table) == "-":
        raise ValueError("--json and -o - both need standard output. Write the table to a file.")


def _same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return one.resolve() == other.resolve()

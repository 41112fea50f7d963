"""Printing: results on standard output, everything else on standard error, and users' text made inert."""

import json
import math
import shutil
import sys
import textwrap
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TextIO

type Facts = Mapping[str, Any]  # a result, as --json prints it
Fields = list[tuple[str, object]]  # a result for people: headings and values

_REORDERING = frozenset(map(chr, (*range(0x202A, 0x202F), *range(0x2066, 0x206A))))


def inert(text: object) -> str:
    """The text with every character that could steer a terminal spelled out."""
    return "".join(
        ascii(character)[1:-1]
        if unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp") or character in _REORDERING
        else character
        for character in str(text)
    )


def print_error(message: str) -> None:
    """Print an error on one line."""
    line = message.replace("\n", " ").strip()
    print(f"Error: {inert(line)}", file=sys.stderr)


def print_note(message: str) -> None:
    """Print something that the user should check, beside the result."""
    print(f"Note: {inert(message)}", file=sys.stderr)


def print_result(json: bool, facts: Facts, fields: Fields) -> None:
    """Print the facts as JSON, or else the fields, and then where the "output" among the facts was saved."""
    output = facts.get("output")
    if json:
        print_json(facts)
    elif str(output) == "-":  # a table has taken standard output
        print_fields(fields, sys.stderr)
    else:
        print_fields([*fields, ("Saved", output)])


def under(heading: str, lines: Iterable[str]) -> Fields:
    """Several lines under one heading."""
    return [("" if place else heading, line) for place, line in enumerate(lines)]


def print_fields(fields: Iterable[tuple[str, object]], file: TextIO | None = None) -> None:
    """Print headings and values in two columns. A value of None is left out."""
    shown = [(inert(heading), inert(value)) for heading, value in fields if value is not None]
    indent = max(len(heading) for heading, _ in shown) + 2
    file = file or sys.stdout
    width = shutil.get_terminal_size().columns - indent if file.isatty() else sys.maxsize
    for heading, value in shown:
        lines = textwrap.wrap(value, max(width, 30), break_long_words=False, break_on_hyphens=False)
        print(heading.ljust(indent) + ("\n" + " " * indent).join(lines), file=file)


def print_json(result: Facts) -> None:
    """Print strict JSON: NumPy values become plain ones, and NaN becomes null."""
    print(json.dumps(_plain(result), indent=2))


def _plain(value: object) -> object:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int | str) else str(value)


def joined(names: Sequence[str], at_most: int = 30) -> str:
    """Names with commas between them, and a count in place of the rest."""
    more = f" and {len(names) - at_most:,} more" if len(names) > at_most else ""
    return ", ".join(names[:at_most]) + more

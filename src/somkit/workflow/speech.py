"""From sound files, and tables that list them, to a phonetic map and to what it hears."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from .. import speech, tables
from ..io import writers
from ..speech.storage import check_name
from .map_options import MapOptions
from .outputs import check_outputs

_LISTS = (".csv", ".tsv", ".txt", ".xlsx", ".parquet")
_SOUNDS = (".wav", ".flac", ".ogg", ".opus", ".mp3", ".aif", ".aiff")


class _Recording(NamedTuple):
    path: Path
    word: str | None = None
    phones: Path | None = None


def train(
    sounds: list[Path],
    output: Path,
    label: str | None,
    phones: Sequence[Path] | None,
    where: str | None,
    rate: int,
    settings: MapOptions,
) -> tuple[speech.PhoneticMap, int]:
    """Train and save a map as `somkit speech train` does. Returns it, and the number of sounds."""
    recordings = _recordings(sounds, where, label)
    if phones and len(phones) != len(recordings):
        raise ValueError(f"There are {len(recordings):,} sounds, but --phones gives {len(phones):,} tables.")
    timed: list[Path | None] = list(phones or ()) or [one.phones for one in recordings]
    paths = [one.path for one in recordings]
    check_outputs([output], inputs=[*sounds, *paths, *timed])
    if str(output) == "-":
        raise ValueError("A model cannot go to standard output. Give a file, such as speech.som.")
    if settings.preset and settings.shape in (None, "auto"):
        raise ValueError("On sound, --preset needs a --shape, such as 12x16.")
    check_name(output)
    model = speech.PhoneticMap(settings.unfitted_map(None), rate=rate)
    model.fit(
        paths, [one.word for one in recordings] if label else None, phones=timed if any(timed) else None
    )
    speech.save(model, output)
    return model, len(paths)


def transcribe(model: Path, sound: Path, output: Path | None, picture: Path | None) -> pd.DataFrame:
    """The timed phones of a sound. They are written to `output`, and its trajectory drawn in `picture`."""
    _check_outputs(output, picture, [model, sound])
    found = speech.load(model).transcribe(sound)
    if picture:
        draw(model, sound, picture)
    if output:
        writers.write_columns(dict(found.items()), output)
    return found


def recognize(
    model: Path, sounds: list[Path], label: str | None, where: str | None, output: Path | None
) -> tuple[list[dict[str, Any]], list[bool]]:
    """A row for each sound with its two nearest words; and for each that has a label, whether it is right."""
    recordings = _recordings(sounds, where, label)
    _check_outputs(output, None, [model, *sounds, *(one.path for one in recordings)])
    trained = speech.load(model)
    rows = [_recognized(trained, one.path) for one in recordings]
    if output:
        writers.write_columns({name: [row[name] for row in rows] for name in rows[0]}, output)
    return rows, [row["word"] == one.word for row, one in zip(rows, recordings, strict=True) if one.word]


def draw(model: Path, sound: Path | None, picture: Path, start: float = 0, end: float = math.inf) -> None:
    """Write the picture that `PhoneticMap.plot` draws."""
    from ..plot import canvas

    check_outputs([picture], inputs=[model, sound])
    canvas.check_format(picture)
    with canvas.without_pyplot():
        canvas.save(speech.load(model).plot(sound, start=start, end=end), picture)


def _recordings(paths: list[Path], where: str | None, label: str | None) -> list[_Recording]:
    if (where or label) and not any(path.suffix.lower() in _LISTS for path in paths):
        raise ValueError("--label and --where name columns, so they need a table that lists the sound files.")
    found: list[_Recording] = []
    for path in paths:
        if path.is_dir():
            inside = sorted(file for file in path.rglob("[!.]*") if file.suffix.lower() in _SOUNDS)
            if not inside:
                raise ValueError(f"The folder {path} has no sound files.")
            found += map(_Recording, inside)
        else:
            found += _listed(path, where, label) if path.suffix.lower() in _LISTS else [_Recording(path)]
    return found


def _listed(path: Path, where: str | None, label: str | None) -> list[_Recording]:
    """The files of a table, which are relative to its folder."""
    table = tables.open_table(path, tables.TableOptions())

    def cells(name: str | None) -> list[str]:
        written = [None] * len(table) if name is None else table.written(table.find(name)).to_pylist()
        return ["" if cell is None else str(cell).strip() for cell in written]

    column, equals, wanted = (where or "").partition("=")
    if where and not equals:
        raise ValueError(f"--where needs a column and a value, such as split=train, not {where!r}.")
    rows = zip(cells("file"), cells(label), cells(table.match("phones")), cells(column or None), strict=True)
    found = [
        _Recording(path.parent / file, word or None, path.parent / timed if timed else None)
        for file, word, timed, value in rows
        if file and value.casefold() == wanted.strip().casefold()
    ]
    if not found:
        raise ValueError(f"{path} lists no file" + (f" where {where}." if where else "."))
    return found


def _recognized(model: speech.PhoneticMap, path: Path) -> dict[str, Any]:
    nearest = [(str(word), distance) for word, distance in model.word_distances(path).head(2).items()]
    first, second, *_ = [*nearest, (None, None), (None, None)]
    names = "file", "word", "distance", "runner_up", "runner_up_distance"
    return dict(zip(names, (str(path), *first, *second), strict=True))


def _check_outputs(table: Path | None, picture: Path | None, inputs: list[Path]) -> None:
    check_outputs([table, picture], inputs)
    if table:
        writers.check_table_output(table)

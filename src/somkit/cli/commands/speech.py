"""somkit speech"""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cyclopts import App

from ... import tables
from ...io import writers
from ...workflow.outputs import check_not_both_printed, check_outputs
from ..options import DEFAULT_MAP, Json, MapSettings, OptionalOutput, Output
from ..progress import progress_bar
from ..terminal import inert, joined, print_fields, print_json

speech = App(
    name="speech", help="Train a phonetic map on sound files; read phones or words with it.", sort_key=100
)

_LISTS = (".csv", ".tsv", ".txt", ".xlsx", ".parquet")
_SOUNDS = (".wav", ".flac", ".ogg", ".opus", ".mp3", ".aif", ".aiff")


@dataclass
class _Recording:
    path: Path
    word: str | None = None
    phones: Path | None = None


@speech.command(sort_key=0)
def train(
    sounds: list[Path],
    /,
    *,
    output: Output,
    label: str | None = None,
    phones: tuple[Path, ...] | None = None,
    where: str | None = None,
    rate: int = 8000,
    json: Json = False,
    settings: MapSettings = DEFAULT_MAP,
) -> None:
    """Train a map on sound, with a word for each file, with timed phones, or with no labels.

    Parameters
    ----------
    sounds
        Sound files, folders of them, or tables that list them in a column named file.
    output
        The model to write, such as digits.som.
    label
        The table's column that says which word each file holds.
    phones
        A table of start, end (in seconds) and phone; give one for each sound, in order.
    where
        Use only some rows of the table, such as split=train.
    rate
        Every sound is brought to this many samples a second.
    """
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

    from ...speech import PhoneticMap, storage

    storage.check_name(output)
    model = PhoneticMap(settings.unfitted_map(None), rate=rate)
    words = [one.word for one in recordings] if label else None
    with progress_bar():
        model.fit(paths, words, phones=timed if any(timed) else None)
    storage.save(model, output)
    _print_trained(model, len(paths), output, json)


def _print_trained(model: Any, n_sounds: int, output: Path, json: bool) -> None:
    words = sorted(set(model.vocabulary_.words)) if model.vocabulary_ else []
    phones = [] if model.predictor_ is None else model.predictor_.classes_.tolist()
    shape = model.som_.grid_.shape
    if json:
        print_json(
            {"output": str(output), "sounds": n_sounds, "shape": shape, "words": words, "phones": phones}
        )
    else:
        fields = [("Sounds", f"{n_sounds:,}"), ("Map", "{} x {} units".format(*shape))]
        print_fields(
            [*fields, ("Words", joined(words) or None), ("Phones", joined(phones) or None), ("Saved", output)]
        )


@speech.command(sort_key=1)
def transcribe(
    model: Path,
    sound: Path,
    /,
    *,
    output: OptionalOutput = None,
    plot: Path | None = None,
    json: Json = False,
) -> None:
    """Print the timed phones of a sound, or write them as a table.

    Parameters
    ----------
    model
        A map that was trained with phones.
    sound
        A sound file.
    output
        A table to write: .csv, .tsv, .parquet or .xlsx.
    plot
        Also draw the trajectory on the map: .png, .svg or .pdf.
    """
    _check_outputs(output, plot, json, [model, sound])

    from ...speech import load

    trained = load(model)
    found = trained.transcribe(sound)
    _draw(trained, sound, plot)
    if output:
        writers.write_columns(dict(found.items()), output)
    if json:
        print_json({"file": str(sound), "phones": found.to_dict("records")})
    elif not output:
        for start, end, phone in found.itertuples(index=False):
            print(f"{start:7.2f} {end:7.2f}  {inert(phone)}")


@speech.command(sort_key=2)
def recognize(
    model: Path,
    sounds: list[Path],
    /,
    *,
    label: str | None = None,
    where: str | None = None,
    output: OptionalOutput = None,
    json: Json = False,
) -> None:
    """Print the word that each sound says, or write them as a table.

    Parameters
    ----------
    model
        A map that was trained with --label.
    sounds
        Sound files, folders of them, or tables that list them in a column named file.
    label
        The table's column with the right words; the share that is recognised is printed.
    where
        Use only some rows of the table, such as split=test.
    output
        A table to write, with the word, its distance and the runner-up.
    """
    recordings = _recordings(sounds, where, label)
    _check_outputs(output, None, json, [model, *sounds, *(one.path for one in recordings)])

    from ...speech import load

    trained = load(model)
    rows = [_recognized(trained, one.path) for one in recordings]
    right = [row["word"] == one.word for row, one in zip(rows, recordings, strict=True) if one.word]
    if output:
        writers.write_columns({name: [row[name] for row in rows] for name in rows[0]}, output)
    if json:
        print_json({"results": rows, "accuracy": sum(right) / len(right) if right else None})
        return
    if not output:
        print_fields((row["file"], "(silence)" if row["word"] is None else row["word"]) for row in rows)
    if right and str(output) != "-":
        print(f"Right: {sum(right):,} of {len(right):,} ({sum(right) / len(right):.1%})")


@speech.command(sort_key=3)
def plot(
    model: Path,
    sound: Path | None = None,
    /,
    *,
    output: Output,
    start: float = 0,
    end: float = math.inf,
    json: Json = False,
) -> None:
    """Draw the map, with its phones if it has any, and the trajectory of a sound.

    Parameters
    ----------
    model
        A map that was trained on sound.
    sound
        A sound file.
    output
        The picture to write: .png, .svg or .pdf.
    start
        Draw the trajectory from this second on.
    end
        Draw it up to this second.
    """
    check_outputs([output], inputs=[model, sound])

    from ...speech import load

    _draw(load(model), sound, output, start=start, end=end)
    if json:
        print_json({"output": str(output)})
    else:
        print_fields([("Saved", output)])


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


def _recognized(model: Any, path: Path) -> dict[str, Any]:
    nearest = [(str(word), distance) for word, distance in model.word_distances(path).head(2).items()]
    first, second, *_ = [*nearest, (None, None), (None, None)]
    names = "file", "word", "distance", "runner_up", "runner_up_distance"
    return dict(zip(names, (str(path), *first, *second), strict=True))


def _check_outputs(table: Path | None, picture: Path | None, json: bool, inputs: list[Path]) -> None:
    check_outputs([table, picture], inputs)
    check_not_both_printed(table, json)
    if table:
        writers.check_table_output(table)


def _draw(model: Any, sound: Path | None, picture: Path | None, **span: float) -> None:
    if picture:
        from ...plot import canvas

        canvas.check_format(picture)
        with canvas.without_pyplot():
            canvas.save(model.plot(sound, **span), picture)

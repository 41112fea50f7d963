"""somkit speech"""

import math
from pathlib import Path

from cyclopts import App

from ...workflow.outputs import check_not_both_printed
from ..options import DEFAULT_MAP, Json, MapSettings, OptionalOutput, Output
from ..progress import progress_bar
from ..terminal import Fields, inert, joined, print_fields, print_json, print_result

app = App(
    name="speech", help="Train a phonetic map on sound files; read phones or words with it.", sort_key=100
)


@app.command(sort_key=0)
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
    from ...workflow import speech

    with progress_bar():
        model, n_sounds = speech.train(sounds, output, label, phones, where, rate, settings)
    words = sorted({str(word) for word in model.vocabulary_.words}) if model.vocabulary_ else []
    known = [] if model.predictor_ is None else model.predictor_.classes_.tolist()
    shape = model.som_.grid_.shape
    facts = {"output": output, "sounds": n_sounds, "shape": shape, "words": words, "phones": known}
    fields: Fields = [("Sounds", f"{n_sounds:,}"), ("Map", "{} x {} units".format(*shape))]
    print_result(json, facts, [*fields, ("Words", joined(words) or None), ("Phones", joined(known) or None)])


@app.command(sort_key=1)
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
    from ...workflow import speech

    check_not_both_printed(output, json)
    found = speech.transcribe(model, sound, output, plot)
    if json:
        print_json({"file": str(sound), "phones": found.to_dict("records")})
    elif not output:
        for start, end, phone in found.itertuples(index=False):
            print(f"{start:7.2f} {end:7.2f}  {inert(phone)}")


@app.command(sort_key=2)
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
    from ...workflow import speech

    check_not_both_printed(output, json)
    rows, right = speech.recognize(model, sounds, label, where, output)
    if json:
        print_json({"results": rows, "accuracy": sum(right) / len(right) if right else None})
        return
    if not output:
        print_fields((str(row["file"]), "(silence)" if row["word"] is None else row["word"]) for row in rows)
    if right and str(output) != "-":
        print(f"Right: {sum(right):,} of {len(right):,} ({sum(right) / len(right):.1%})")


@app.command(sort_key=3)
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
    from ...workflow import speech

    speech.draw(model, sound, output, start, end)
    print_result(json, {"output": output}, [])

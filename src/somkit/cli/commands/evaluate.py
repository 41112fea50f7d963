"""somkit evaluate"""

from collections.abc import Mapping
from math import isfinite, nan
from pathlib import Path
from typing import Any

from ..describing import error_fields, rows_text, verdict_fields
from ..options import AUTOMATIC_READING, FeatureColumns, Jobs, Json, LargeTablePath, ModelPath, TableReading
from ..progress import progress_bar
from ..terminal import Fields, inert, print_fields, print_json

_LAYER = "{explained_variance:.0%} of its variation captured, quantization error {quantization_error:.4g}"
_MOST_LINES = {"columns": 5, "regions": 3}
_MOST_CLASSES_IN_A_MATRIX = 24
_MOST_CONFUSIONS = 12

# The heading, the format and the meaning of each measure.
_MEASURES = {
    "explained_variance": ("Explained variance", ".1%", "variation in the rows that the map captures"),
    "trustworthiness": ("Trustworthiness", ".3f", "near on the map is near in the data; 1 is best"),
    "continuity": ("Continuity", ".3f", "near in the data is near on the map; 1 is best"),
    "kaski_lagus_error": ("Kaski-Lagus error", ".4g", "loose fit and folds in one; lower is better"),
    "distortion": ("Distortion", ".4g", "squared distance to the winner's neighbourhood"),
    "topographic_product": ("Topographic product", "+.3f", "0 where the grid has the data's dimension"),
    "empty_share": ("Empty units", ".1%", "units that win none of these rows"),
    "purity": ("Purity", ".1%", "rows with the commonest label of their cell"),
}
_SCORES = {
    "accuracy": ("Accuracy", ".1%", "of {rows:,} labelled rows"),
    "balanced_accuracy": ("Balanced accuracy", ".1%", "the mean over the classes"),
    "r2": ("R^2", ".3f", "on {rows:,} rows; 1 is perfect, 0 no better than the mean"),
    "rmse": ("RMSE", ".4g", "root mean squared error"),
    "mae": ("MAE", ".4g", "mean absolute error"),
}


def evaluate(
    model: ModelPath,
    table: LargeTablePath,
    /,
    *,
    label: str | None = None,
    target: str | None = None,
    sample_weight: str | None = None,
    reference: Path | None = None,
    time: str | None = None,
    columns: FeatureColumns = None,
    jobs: Jobs = None,
    json: Json = False,
    reading: TableReading = AUTOMATIC_READING,
) -> None:
    """Judge a map on a table: what has changed and when, a verdict, measures, and how well it predicts.

    Parameters
    ----------
    label
        The column with each row's class; by default the one named in training.
    target
        The columns with the numbers that a regressor predicts; by default those named in training.
    sample_weight
        The column that says how much each row counts; by default the one named in training.
    reference
        A table to measure drift from; by default the training rows, as the model remembers them.
    time
        The column that says when each row was taken; by default the first column of dates.
    """
    from ...workflow import evaluation

    named: dict[str, Any] = {
        "label": label,
        "target": target,
        "sample_weight": sample_weight,
        "reference": reference,
        "time": time,
    }
    with progress_bar():
        found = evaluation.evaluate(model, table, columns=columns, jobs=jobs, **named, **vars(reading))
    facts = {"model": str(model), **found.to_dict()}
    if json:
        print_json(facts)
        return
    print_fields(_fields(facts))
    if "confusion" in (facts["scores"] or ()):
        _print_confusion(facts["scores"]["classes"], facts["scores"]["confusion"])


def _drift_fields(drift: Mapping[str, Any]) -> Fields:
    fields: Fields = [("Drift", drift["verdict"])]
    for name, most in _MOST_LINES.items():
        lines = [one["summary"] for one in drift[name][:most]]
        if (n_more := len(drift[name]) - most) > 0:
            lines.append(f"And {n_more} more, which --json lists.")
        fields += [("" if place else name.title(), line) for place, line in enumerate(lines)]
    return fields


def _fields(facts: Mapping[str, Any]) -> Fields:
    return [
        ("Rows", rows_text(facts)),
        ("Row weights", facts["sample_weight"]),
        *(_drift_fields(facts["drift"]) if facts["drift"] else ()),
        *verdict_fields(facts),
        *error_fields(facts),
        *(
            ("" if place else "Layers", f"{name}: {_LAYER.format(**own)}")
            for place, (name, own) in enumerate((facts["layers"] or {}).items())
        ),
        *_figures(facts, _MEASURES),
        *_figures(facts["scores"] or {}, _SCORES),
        *(
            (f"  {name}", "R^2 {r2:.3f}, RMSE {rmse:.4g}, MAE {mae:.4g}".format(**own))
            for name, own in (facts["scores"] or {}).get("targets", {}).items()
        ),
    ]


def _figures(facts: Mapping[str, Any], known: Mapping[str, tuple[str, str, str]]) -> Fields:
    return [
        (heading, f"{facts[name]:{style}} ({meaning.format(**facts)})")
        for name, (heading, style, meaning) in known.items()
        if isfinite(facts.get(name, nan))
    ]


def _print_confusion(classes: list[str], confusion: Any) -> None:
    names, counts = [inert(name) for name in classes], confusion.tolist()
    if len(names) > _MOST_CLASSES_IN_A_MATRIX:
        wrong = [(-n, i, j) for i, row in enumerate(counts) for j, n in enumerate(row) if n and i != j]
        print(f"\nThe commonest of {len(wrong):,} confusions (--json gives the whole matrix)")
        for count, truth, guess in sorted(wrong)[:_MOST_CONFUSIONS]:
            print(f"{-count:>8,}  {names[truth]} taken for {names[guess]}")
        return
    heads = names
    if sum(len(name) + 2 for name in names) > 72:
        heads = [f"({number})" for number in range(1, len(names) + 1)]
        names = [f"{head} {name}" for head, name in zip(heads, names, strict=True)]
    lines = [
        ["", *heads],
        *([name, *(str(n or ".") for n in row)] for name, row in zip(names, counts, strict=True)),
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    print("\nConfusion matrix (a line for each true class, a column for each predicted one)")
    for name, *cells in lines:
        print(name.ljust(widths[0]), *map(str.rjust, cells, widths[1:], strict=False), sep="  ")

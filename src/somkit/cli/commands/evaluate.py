"""somkit evaluate"""

from collections.abc import Mapping
from math import isfinite, nan
from pathlib import Path

from ..describing import error_fields, rows_text, verdict_fields
from ..options import (
    USUAL,
    LargeTablePath,
    ModelPath,
    Use,
)
from ..progress import progress_bar
from ..terminal import Facts, Fields, inert, print_result, under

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
    use: Use = USUAL,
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

    with progress_bar():
        found = evaluation.evaluate(
            model,
            table,
            label=label,
            target=target,
            sample_weight=sample_weight,
            reference=reference,
            time=time,
            **use.keywords,
        )
    facts = {"model": model, **found.to_dict()}
    print_result(use.json, facts, _fields(facts))
    if found.scores and "confusion" in found.scores and not use.json:
        _print_confusion(found.scores["classes"], found.scores["confusion"].tolist())


def _drift_fields(drift: Facts) -> Fields:
    fields: Fields = [("Drift", drift["verdict"])]
    for name, most in _MOST_LINES.items():
        lines = [one["summary"] for one in drift[name][:most]]
        if (n_more := len(drift[name]) - most) > 0:
            lines.append(f"And {n_more} more, which --json lists.")
        fields += under(name.title(), lines)
    return fields


def _fields(facts: Facts) -> Fields:
    layers, scores = facts["layers"] or {}, facts["scores"] or {}
    return [
        ("Rows", rows_text(facts)),
        ("Row weights", facts["sample_weight"]),
        *(_drift_fields(facts["drift"]) if facts["drift"] else ()),
        *verdict_fields(facts),
        *error_fields(facts),
        *under("Layers", (f"{name}: {_LAYER.format(**own)}" for name, own in layers.items())),
        *_figures(facts, _MEASURES),
        *_figures(scores, _SCORES),
        *(
            (f"  {name}", "R^2 {r2:.3f}, RMSE {rmse:.4g}, MAE {mae:.4g}".format(**own))
            for name, own in scores.get("targets", {}).items()
        ),
    ]


def _figures(facts: Facts, known: Mapping[str, tuple[str, str, str]]) -> Fields:
    return [
        (heading, f"{facts[name]:{style}} ({meaning.format(**facts)})")
        for name, (heading, style, meaning) in known.items()
        if isfinite(facts.get(name, nan))
    ]


def _print_confusion(classes: list[str], counts: list[list[int]]) -> None:
    names = [inert(name) for name in classes]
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

"""somkit evaluate"""

from collections.abc import Mapping
from functools import partial
from math import isfinite, nan
from pathlib import Path
from typing import Any

from ..describing import error_fields, rows_text
from ..inputs import TableRows, load_parts, read_any_size
from ..judging import (
    as_labels,
    count_values,
    distinct_labels,
    label_texts,
    remembered,
    verdict_facts,
    verdict_fields,
)
from ..options import AUTOMATIC_READING, FeatureColumns, Jobs, Json, LargeTablePath, ModelPath, TableReading
from ..progress import progress_bar
from ..terminal import Fields, inert, print_fields, print_json, print_note
from ..weights import ROLE, read_reference, read_weights, remembered_weight_cells, weight_cells

_MOST_REGIONS = 6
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
    columns: FeatureColumns = None,
    jobs: Jobs = None,
    json: Json = False,
    reading: TableReading = AUTOMATIC_READING,
) -> None:
    """Judge a map on a table: a verdict, measures, drift, and how well it predicts.

    Parameters
    ----------
    label
        The column with each row's class; by default the one named in training.
    target
        The column with the numbers that a regressor predicts; by default the one named in training.
    sample_weight
        The column that says how much each row counts; by default the one named in training.
    reference
        A table to measure drift from; by default the training rows, as the model remembers them.
    """
    with progress_bar():
        parts = load_parts(model, jobs)
        if target and (parts.predictor_ is None or hasattr(parts.predictor_, "classes_")):
            raise ValueError("--target is for a model that predicts a number, and this one does not.")
        aside = partial(_true_cells, parts, label, target, sample_weight)
        data = read_any_size(parts.som_, table, reading, columns or (), aside)
        weights = read_weights(data)
        earlier = reference and read_reference(parts, reference, reading, columns or (), sample_weight)
        facts = {
            "model": str(model),
            ROLE: None if weights is None else data.aside[ROLE].name,
            **_judge(parts, data.features, weights, earlier, *_truth(parts, data)),
        }
    if json:
        print_json(facts)
        return
    print_fields(_fields(facts))
    if "confusion" in (facts["scores"] or ()):
        _print_confusion(facts["scores"]["classes"], facts["scores"]["confusion"])


def _true_cells(
    parts: Any, label: str | None, target: str | None, weight: str | None, table: Any
) -> dict[str, Any]:
    label = table.find(label) if label else remembered(parts, table, "label")
    target = table.find(target) if target else remembered(parts, table, "target")
    cells = {"label": label_texts(parts, table, label)} if label else {}
    cells |= weight_cells(table, weight) or remembered_weight_cells(parts, table)
    return cells | ({"target": table.numbers(target)} if target and parts.predictor_ is not None else {})


def _truth(parts: Any, data: TableRows) -> tuple[Any, Any]:
    """The table's labels, and its answers to what the model predicts; None for what it lacks."""
    known = {role: cells for role, cells in data.aside.items() if count_values(cells)}
    labels = as_labels(known["label"], parts, data.top) if "label" in known else None
    classifies = hasattr(parts.predictor_, "classes_")
    answers = labels if classifies else known.get("target")
    if classifies and labels is not None and not _names_a_class(parts, labels):
        print_note(
            f"No value of {labels.name!r} is one of the model's classes, so its predictions are not scored."
        )
        answers = None
    elif parts.predictor_ is not None and answers is None:
        option = "--label" if classifies else "--target"
        print_note(f"The table has no true answers to score the predictions by. {option} names their column.")
    return labels if labels is None or distinct_labels(labels) else None, answers


def _names_a_class(parts: Any, labels: Any) -> bool:
    from ...columns.names import spelled_as
    from ...metrics.cells import as_texts

    classes = as_texts(parts.predictor_.classes_)
    return not set(classes).isdisjoint(spelled_as(distinct_labels(labels) or [], classes))


def _judge(parts: Any, X: Any, weights: Any, earlier: Any, labels: Any, answers: Any) -> dict[str, Any]:
    from ... import metrics
    from ...metrics.cells import count_hits
    from ...metrics.errors import Fit
    from ...metrics.shifts import drift_of, remembered_hits
    from ...metrics.summary import measures_of

    fit = Fit(parts.som_, X, weights)
    facts = {
        "rows": len(X),
        "rows_without_values": len(X) - int(count_hits(parts.som_.grid_, fit.winners).sum()),
        **measures_of(fit, X, labels),
        **verdict_facts(metrics.diagnose(parts, X, weights)),
        "scores": None if answers is None else metrics.prediction_scores(parts, X, answers, weights),
        "drift": None,
    }
    if earlier is not None or remembered_hits(parts) is not None:
        drift = drift_of(fit, earlier)
        facts["drift"] = {
            "drifted": drift.drifted,
            "verdict": drift.verdict,
            "unusual": drift.unusual,
            "regions": [{**vars(region), "summary": str(region)} for region in drift.regions],
        }
        if earlier is None and answers is not None and abs(drift.change).max() < 1e-12:
            print_note("These are the training rows, so the scores are higher than new rows would get.")
    return facts


def _fields(facts: Mapping[str, Any]) -> Fields:
    fields = [("Rows", rows_text(facts)), ("Row weights", facts[ROLE]), *verdict_fields(facts)]
    if drift := facts["drift"]:
        fields.append(("Drift", drift["verdict"]))
        fields += [("", region["summary"]) for region in drift["regions"][:_MOST_REGIONS]]
        if (n_more := len(drift["regions"]) - _MOST_REGIONS) > 0:
            fields.append(("", f"{n_more} smaller regions have changed too; --json lists all."))
    return [
        *fields,
        *error_fields(facts),
        *_figures(facts, _MEASURES),
        *_figures(facts["scores"] or {}, _SCORES),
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
        print(name.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), sep="  ")

"""From a model and a table to a judgement of the one on the other."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial

import pandas as pd

from .. import metrics, tables
from ..columns.chunked import Column
from ..columns.names import spelled_as
from ..data.dataset import Dataset
from ..estimators.model import Model
from ..metrics.cells import as_texts, count_hits
from ..metrics.errors import Fit
from ..metrics.finding import Finding
from ..metrics.remembered import remembered_hits
from ..metrics.scores import Scores
from ..metrics.shifts import Drift
from ..metrics.summary import measures_of
from ..notes import warn
from ..types import State
from .answers import (
    as_labels,
    count_values,
    distinct_labels,
    label_texts,
    remembered,
    targets_in,
    true_targets,
)
from .monitoring import time_cells
from .options import names_of, reading_from
from .reading import opened
from .weights import ROLE, read_reference, read_weighted


@dataclass(frozen=True)
class Evaluation:
    """How well a model suits a table. Each of the `measures` is an attribute too.

    Attributes
    ----------
    rows, rows_without_values : all the rows, and those with no usable value
    sample_weight : the name of the column that weighed the rows, or None
    measures : those of `metrics.measures`, such as "quantization_error"
    good, verdict, findings : as `metrics.diagnose` gives them
    scores : those of `metrics.prediction_scores`; None without a predictor or without true answers
    drift : as `metrics.drift` gives it; None where there is nothing to compare with
    layers : by name, the figures of `metrics.by_layer`; None for a map without layers
    """

    rows: int
    rows_without_values: int
    sample_weight: str | None
    measures: dict[str, float]
    good: bool
    verdict: str
    findings: tuple[Finding, ...]
    scores: Scores | None
    drift: Drift | None
    layers: dict[str, dict[str, float]] | None

    def __getattr__(self, name: str) -> float:
        if name not in (measures := vars(self).get("measures", {})):
            raise AttributeError(f"An Evaluation has no attribute {name!r}.")
        return measures[name]

    def to_dict(self) -> State:
        """What `somkit evaluate --json` prints."""
        drift = self.drift and {
            "drifted": self.drift.drifted,
            "verdict": self.drift.verdict,
            "unusual": self.drift.unusual,
            **{
                name: [{**vars(one), "summary": str(one)} for one in getattr(self.drift, name)]
                for name in ("episodes", "columns", "regions")
            },
        }
        facts = {name: value for name, value in vars(self).items() if name != "measures"}
        return facts | self.measures | {"findings": list(map(asdict, self.findings)), "drift": drift}


def evaluate(
    model: object,
    table: tables.TableLike,
    *,
    label: str | None = None,
    target: str | None = None,
    sample_weight: str | None = None,
    reference: tables.TableLike | None = None,
    time: str | None = None,
    columns: Sequence[str] | None = None,
    jobs: int | None = None,
    **reading: object,
) -> Evaluation:
    """Judge a model on a table, as `somkit evaluate` does: a verdict, measures, drift, and its predictions.

    Parameters
    ----------
    model : any fitted model, or the path of a saved one
    table : a path, a folder, a glob or a list of these, or a pandas or Polars frame
    label, target, sample_weight : the names of those columns; by default the ones named in training
    reference : a table to measure drift from; by default the training rows, as the model remembers them
    time : the column that says when each row was taken; by default the first of dates, if any
    columns : the table's column for each of the model's features, in order, if their names differ
    jobs : the number of threads
    reading : the options of `read_table`
    """
    options, whole, columns = reading_from(reading, "evaluate"), opened(model, jobs), names_of(columns)
    if target and whole.regressor is None:
        raise ValueError("--target is for a model that predicts a number, and this one does not.")
    aside = partial(_true_cells, whole, label, target, time)
    data, top = read_weighted(whole, table, options, columns, aside, sample_weight)
    labels, answers = _truth(whole, data, top)
    earlier = None if reference is None else read_reference(whole, reference, options, columns, sample_weight)
    fit, diagnosis = Fit(whole.som_, data, data.weights), metrics.diagnose(whole, data, data.weights)
    drift = None
    if earlier is not None or remembered_hits(whole) is not None:
        drift = metrics.drift(whole, fit.source, earlier, times=data.columns.get("time"))
    if drift and earlier is None and answers is not None and abs(drift.change).max() < 1e-12:
        warn("These are the training rows, so the scores are higher than new rows would get.")
    return Evaluation(
        rows=len(data),
        rows_without_values=len(data) - int(count_hits(whole.som_.grid_, fit.winners).sum()),
        sample_weight=None if data.weights is None else data.columns[ROLE].name,
        measures=measures_of(fit, data, labels),
        good=diagnosis.good,
        verdict=diagnosis.verdict,
        findings=diagnosis.findings,
        scores=None if answers is None else metrics.prediction_scores(whole, data, answers, data.weights),
        drift=drift,
        layers=metrics.by_layer(whole, fit.source).to_dict("index") if whole.schema.layers else None,
    )


def _true_cells(
    model: Model, label: str | None, target: str | None, time: str | None, chunk: tables.Table
) -> dict[str, pd.Series]:
    label = chunk.find(label) if label else remembered(model, chunk, "label")
    cells = {"label": label_texts(model, chunk, label)} if label else {}
    return cells | true_targets(model, chunk, target) | time_cells(chunk, time)


def _truth(model: Model, data: Dataset, top: tables.Table) -> tuple[Column | None, Column | None]:
    """The table's labels, and its answers to what the model predicts; None for what it lacks."""
    known = {role: cells for role, cells in data.columns.items() if count_values(cells)}
    labels = as_labels(known["label"], model, top) if "label" in known else None
    answers = labels if model.classifier else targets_in(known, top) if "target" in known else None
    if model.classifier and labels is not None:
        classes = as_texts(model.classifier.classes_)
        if set(classes).isdisjoint(spelled_as(distinct_labels(labels) or [], classes)):
            note = f"No value of {labels.name!r} is one of the model's classes"
            warn(f"{note}, so its predictions are not scored.")
            answers = None
    elif model.predictor_ is not None and answers is None:
        option = "--label" if model.classifier else "--target"
        warn(f"The table has no true answers to score the predictions by. {option} names their column.")
    return labels if labels is None or distinct_labels(labels) else None, answers

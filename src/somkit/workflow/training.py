"""From a table to a trained model."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, cast

from sklearn.frozen import FrozenEstimator

from .. import metrics, tables
from ..columns.chunk_file import Values
from ..columns.chunked import Column, derived
from ..data import scans
from ..data.dataset import Dataset
from ..data.errors import read_with_errors
from ..data.torch import check_device
from ..estimators.model import Model, clustering_of
from ..estimators.predictors import SOMClassifier, SOMRegressor
from ..estimators.som import SOM
from ..estimators.summary import CrossValidation, StoredFinding, Summary, TuningChoice
from ..io.models import EXPORTS_ONLY, save
from ..metrics.diagnosis import Diagnosis
from ..metrics.errors import both_errors
from ..metrics.remembered import remember_weights
from ..tables import are_paths
from ..training.preparing import DoubtfulValueWarning
from ..types import FilePath
from .answers import answer_cells, read_answers
from .fields import check_page, is_field, read_field
from .grouping import GROUP, group_cells, groups_in
from .map_options import MapOptions
from .options import (
    ColumnOptions,
    PageOptions,
    PurposeOptions,
    RunOptions,
    reading_from,
    taken_from,
)
from .outputs import check_outputs
from .reading import inputs_of, opened, read_for_training
from .reporting import ReportFacts, page_cells, write_page
from .resources import connected, on_cluster, use_threads
from .segments import as_before, fit_clusters
from .validation import cross_validated_score
from .weights import read_weights, weight_cells

_FOR_THE_EYE = (".html", ".htm", ".gif", ".png", ".jpg", ".svg", ".pdf")


def train(
    table: tables.TableLike,
    *,
    output: FilePath | None = None,
    tune: bool = False,
    report: FilePath | None = None,
    animate: FilePath | None = None,
    previous: object = None,
    **options: object,
) -> Model:
    """Train a model on a table, as `somkit train` does: choose the columns, train the map, and judge it.

    What a user should check, such as a row that was taken for a note, comes as a warning.

    Parameters
    ----------
    table : a path, a folder, a glob or a list of these, a pandas or Polars frame, or xarray's data
    output : where to save the model, if anywhere
    tune : whether to choose the size and the final radius on held-out rows
    report, animate : where to write an interactive page, and a GIF of the training
    previous : an earlier model or its path. Clusters that match its own keep their numbers and names
    options
        The other options of `somkit train`, with _ for -, and with numbers, tuples, lists and dicts where
        the command takes text: ``label="species"``, ``clusters=3``, ``ignore=["id"]``, ``shape=(10, 12)``,
        ``transform={"As": "log"}``, ``missing=-200``. The names of `SOM`'s parameters work too.

    Examples
    --------
    >>> model = somkit.train("penguins.csv", label="species", clusters=3)  # doctest: +SKIP
    >>> model.summary_.verdict, model.predict(new_rows)  # doctest: +SKIP
    """
    written, page, film = (None if path is None else Path(path) for path in (output, report, animate))
    settings = MapOptions.taken_from(options)
    purpose, choice = taken_from(options, PurposeOptions), taken_from(options, ColumnOptions)
    contents, run = taken_from(options, PageOptions), taken_from(options, RunOptions)
    reading = reading_from(options, "train")
    job = Training(
        table, written, tune, page, film, purpose, contents, choice, settings, run, reading, previous
    )
    return job.run().model


class Trained(NamedTuple):
    model: Model
    report: ReportFacts | None


@dataclass(frozen=True)
class Training:
    """All that `train` is asked, with the options in their groups."""

    table: tables.TableLike
    output: Path | None
    tune: bool
    report: Path | None
    animate: Path | None
    purpose: PurposeOptions
    page: PageOptions
    choice: ColumnOptions
    settings: MapOptions
    resources: RunOptions
    reading: tables.TableOptions
    previous: object = None

    def run(self) -> Trained:
        if self.previous is not None:
            earlier = clustering_of(opened(self.previous))
            return replace(self, purpose=as_before(self.purpose, earlier), previous=earlier)._run()
        return self._run()

    def _run(self) -> Trained:
        self._check()
        use_threads(self.settings.jobs)
        with connected(self.resources.scheduler):
            local, data, top = self._read()
            answers, can_learn = read_answers(local.columns, top)
            with _asking():
                som, tuning = self._fitted_map(self._balanced(data))
            is_here, data = local is data, data.under(som.features_).for_many_passes()
            local = data if is_here else som.dataset(local, None, local.weights)
            data.remember_winners(som.search_, som.rows(data), 2)
            model, validation = self._built_on(som, self._balanced(local), answers if can_learn else None)
            diagnosis = _judge(model.som_, data, tuning, validation)  # only now, as LVQ moves the units
            if self.output is not None:
                save(model, self.output)
            if self.report is None:
                return Trained(model, None)
            answers = local.columns.get("target", answers)  # a page shows the first of several
            page = write_page(model, local, top, answers, self.report, self.page, diagnosis)
            return Trained(model, page)

    def _check(self) -> None:
        """Refuse what cannot work, before the table is read."""
        output, run = self.output, self.resources
        check_outputs([output, self.report, self.animate, run.checkpoint], inputs_of(self.table))
        if output is not None and output.suffix.lower() in _FOR_THE_EYE:
            raise ValueError(
                f"{output} cannot hold a model. Name it like model.som; --report writes a page, --animate a "
                "GIF, and `somkit plot` a picture."
            )
        if output is not None and (output.suffix.lower() in EXPORTS_ONLY or str(output) == "-"):
            raise ValueError(
                f"{output} cannot hold a model. Name it like model.som; `somkit map` writes tables."
            )
        self.page.check(self.report)
        check_page(self.page, self.table)
        self.purpose.check()
        self.settings.parameters()
        if run.checkpoint is not None and self.animate is not None:
            raise ValueError("--animate needs the whole run, so it cannot go on from a --checkpoint.")
        if self.choice.errors and (run.scheduler is not None or is_field(self.table)):
            raise ValueError("--errors names columns of a table, and takes no --scheduler.")
        if run.scheduler is not None and run.device != "cpu":
            raise ValueError("--scheduler trains on the workers' CPUs, so it takes no --device.")
        if run.scheduler is not None and (not are_paths(self.table) or str(self.table) == "-"):
            raise ValueError("The workers of --scheduler cannot read standard input or a frame. Name a file.")
        if run.scheduler is not None and is_field(self.table):
            raise ValueError(
                "--scheduler is for tables. Gridded data of any size is trained on this machine."
            )
        if run.scheduler is not None and self.purpose.has_size_limits:
            raise ValueError("Size limits need all the rows in memory, so they take no --scheduler.")
        check_device(run.device)

    def _read(self) -> tuple[Dataset, Dataset, tables.Table]:
        """The rows on this machine, the rows to train the map on, and a sample of the table."""
        purpose, weight, group = self.purpose, self.choice.sample_weight, self.choice.group
        given = {"label": purpose.label, "target": purpose.target, "sample_weight": weight, GROUP: group}
        roles = {role: name for role, name in given.items() if name is not None}

        def aside(chunk: tables.Table, left_out: Mapping[str, str]) -> dict[str, Values]:
            cells = answer_cells(chunk, purpose) | weight_cells(chunk, weight)
            if group or self.choice.balance:
                cells |= group_cells(chunk, group, needed=self.choice.balance)
            return cells | (page_cells(self.page, chunk, left_out) if self.report else {})

        if is_field(self.table):
            beside_field = partial(aside, left_out={})
            data, top = read_field(self.table, self.reading, beside_field, None, self.choice, roles.values())
            named = {role: top.find_all([name])[0] for role, name in roles.items()}
            reasons = data.schema.left_out | {name: role for role, name in named.items()}
            schema = replace(data.schema, roles=named, left_out=reasons)
            data = replace(data, schema=schema, weights=read_weights(data.columns, top))
            return data, data, top
        is_remote = self.resources.scheduler is not None
        is_only_remote = is_remote and not (
            self.report or purpose.has_clusters or purpose.label or purpose.target
        )
        where = {"whole": purpose.has_size_limits, "spools": not is_only_remote}
        rows = read_for_training(
            self.table, self.reading, self.choice, roles, aside, metric=self.settings.metric, **where
        )
        data = on_cluster(rows) if is_remote else scans.dataset_of(rows.features)
        schema = scans.with_reading(data.schema, rows, self.reading)
        schema = replace(
            schema,
            roles={role: rows.sample.find_all([name])[0] for role, name in roles.items()},
            reading=schema.reading | {"unlabelled": purpose.unlabelled},
        )
        weights = read_weights(rows.aside, rows.sample)
        data = replace(data, schema=schema, weights=weights, columns=rows.aside)
        if self.choice.errors:
            data = read_with_errors(data, None, None, data.weights, self.choice.error_names)
        if is_remote and not is_only_remote:
            local = replace(scans.dataset_of(rows.features, schema), weights=weights, columns=rows.aside)
            return local, data, rows.sample
        return data, data, rows.sample

    def _balanced(self, data: Dataset) -> Dataset:
        """The rows to learn from. The verdict and the report are about the table as it is."""
        if not self.choice.balance:
            return data
        return data.beside(data.y, metrics.equal_weights(groups_in(data), data.weights))

    def _fitted_map(self, data: Dataset) -> tuple[SOM, TuningChoice | None]:
        som, choice = self.settings.unfitted_map(data), None
        if self.tune:
            tuning = metrics.tune(som, data, sample_weight=data.weights)
            som = tuning.som
            choice = cast(TuningChoice, tuning.best._asdict() | {"candidates": len(tuning.trials)})
        som.set_params(device=self.resources.device)
        if self.animate is None:
            return som.fit(data, sample_weight=data.weights, checkpoint=self.resources.checkpoint), choice
        from ..plot import animate_training

        return animate_training(som, data, self.animate, sample_weight=data.weights), choice

    def _built_on(
        self, som: SOM, data: Dataset, answers: Column | None
    ) -> tuple[Model, CrossValidation | None]:
        """The model with its predictor and clusters, and how well it predicts rows that it has not seen."""
        purpose, weights, predictor, clustering, validation = self.purpose, data.weights, None, None, None
        if answers is not None:
            kind = (
                SOMClassifier if purpose.target is None else partial(SOMRegressor, quantiles=purpose.levels)
            )
            predictor = kind(FrozenEstimator(som), method=purpose.method or "smooth")
            serial = som.require_detector().correlation_time > 1
            validation = cross_validated_score(predictor, data, answers, weights, serial=serial)
            # Or a label that only rows of weight 0 have would be a class.
            if weights is not None and purpose.label:
                answers = derived(lambda given, weight: given.where(weight > 0), answers, weights)
            som = predictor.fit(data, answers, weights).som_
        if purpose.has_clusters:
            clustering = fit_clusters(purpose, som, data, self.previous)
        return Model(som, predictor, clustering), validation


@contextmanager
def _asking() -> Iterator[None]:
    """Stop at a value that may be a code or a measurement, where `SOM.fit` only warns of it."""
    with warnings.catch_warnings():
        warnings.simplefilter("error", DoubtfulValueWarning)
        try:
            yield
        except DoubtfulValueWarning as question:
            raise ValueError(str(question)) from None


def _judge(
    som: SOM, data: Dataset, tuning: TuningChoice | None, validation: CrossValidation | None
) -> Diagnosis:
    """Give a map its summary, and the hits of its training rows, from which drift is measured."""
    source = som.rows(data, data.weights)
    counted, diagnosis = both_errors(som, source), metrics.diagnose(som, source)
    hits = (counted if data.weights is None else both_errors(som, data)).hits.astype(int)
    som.metadata_["hits"] = hits.tolist()
    remember_weights(som, source)
    som.summary_ = Summary(
        rows=len(data),
        rows_without_values=len(data) - int(hits.sum()),
        quantization_error=counted.quantization_error,
        topographic_error=counted.topographic_error,
        good=diagnosis.good,
        verdict=diagnosis.verdict,
        findings=[cast(StoredFinding, asdict(finding)) for finding in diagnosis.findings],
        tuning=tuning,
        cross_validation=validation,
    )
    return diagnosis

"""From a model and a table to the same table with each row's place and answers."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextvars import copy_context
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, cast, overload

import numpy as np
import pandas as pd
import pyarrow as pa

from .. import tables
from ..columns.chunked import looked_up
from ..columns.names import free_names
from ..data.dataset import Data, Dataset
from ..data.samples import Samples
from ..data.torch import check_device
from ..estimators.model import Model
from ..io import writers
from ..metrics.matching import Matching, matching_weights
from ..notes import warn
from ..novelty.detector import UNFAMILIAR_SHARE, UNUSUAL
from ..progress import reporting
from ..tables import are_paths
from ..tables.limits import SHEET_ROWS
from ..types import FilePath
from .fcs_output import fcs_writer
from .fields import is_field_for
from .gridded_output import Writer, check_gridded_output, gridded_writer
from .monitoring import unusual_columns
from .options import names_of, reading_from
from .outputs import check_outputs
from .placements import placements, without_layers
from .reading import as_written, dataset_for, inputs_of, opened, read_for_model, tell

Added = dict[str, np.ndarray]

_UNMATCHED_WORTH_A_NOTE = 0.01


@dataclass
class Mapped:
    """What `map_table` wrote to a file."""

    rows: int = 0
    rows_without_values: int = 0
    unusual_rows: int = 0  # with a novelty above 0.99
    added_columns: list[str] = field(default_factory=list)
    quantization_error: float | None = None
    unmatched: float | None = None  # with `resemble`, as in `metrics.matching_weights`
    effective_rows: float | None = None

    def count(self, added: Added) -> None:
        distances, n_before = np.ma.compressed(added["distance"]), self.rows - self.rows_without_values
        self.rows += len(added["unit"])
        self.rows_without_values += len(added["unit"]) - len(distances)
        self.unusual_rows += int((np.ma.compressed(added.get("novelty", [])) > UNUSUAL).sum())
        if len(distances):
            total = (self.quantization_error or 0) * n_before + distances.sum()
            self.quantization_error = float(total / (n_before + len(distances)))


@overload
def map_table(
    model: object, table: tables.TableLike, *, output: None = None, **options: Any
) -> pd.DataFrame: ...
@overload
def map_table(model: object, table: tables.TableLike, *, output: FilePath, **options: Any) -> Mapped: ...


def map_table(
    model: object,
    table: tables.TableLike,
    *,
    output: FilePath | None = None,
    resemble: tables.TableLike | None = None,
    impute: Sequence[str] | None = None,
    composite: Data | None = None,
    bands: Sequence[str] | None = None,
    columns: Sequence[str] | None = None,
    device: str | None = None,
    jobs: int | None = None,
    **reading: object,
) -> pd.DataFrame | Mapped:
    """A table's rows with their place on a map, and any prediction and cluster, as `somkit map` writes them.

    Parameters
    ----------
    model : any fitted model, or the path of a saved one
    table : a path, a folder, a glob or a list of these, or a pandas or Polars frame
    output : a .csv, .tsv, .parquet or .xlsx file to write instead, which a table of any size can be
        For gridded data also .nc, which gets the units' patterns too, and for a raster also .tif.
        FCS files can also go to a folder, as one FCS file each; a single one to an .fcs file.
    resemble : another table. A column `weight` then makes these rows spread over the map as its rows do.
    impute : layers to predict, as columns such as `imputed_heat`. The rows are placed by the others alone.
    composite : for .nc, other gridded data, whose mean in each unit is added
    bands : for .tif, the added columns to write; by default the prediction, the cluster or else the unit
    columns : the table's column for each of the model's features, in order, if their names differ
    device, jobs : where to search for winners, and on how many threads
    reading : the options of `read_table`

    Returns
    -------
    A pandas frame with the table's columns, and `unit`, `row`, `column`, `distance` and what else the model
    can say. A pandas frame keeps its index. With `output`, the counts of what was written.
    """
    options, path = reading_from(reading, "map_table"), None if output is None else Path(output)
    inputs = inputs_of(model, table, resemble, composite, options.samples)
    if not (as_fcs := fcs_writer(path, table, inputs)):
        check_outputs([path], inputs)
    is_gridded = check_gridded_output(path, table, composite, bands)
    is_workbook = (
        path is not None and not (is_gridded or as_fcs) and writers.check_table_output(path) == ".xlsx"
    )
    check_device(device or "cpu")
    whole = opened(model, jobs, device)
    whole, imputed = without_layers(whole, names_of(impute)) if impute else (whole, {})
    columns = names_of(columns)
    matching = None if resemble is None else _matching(whole, table, resemble, options, columns)
    field = None
    if is_field_for(whole, table, columns):
        field = read_for_model(whole, table, options)[0]
        table, options = cast(Samples, field.samples).frame(), tables.TableOptions()
    placer = _Placer(
        whole, as_written(whole, table), options.for_model(whole.schema), columns, matching, imputed, field
    )
    if path is not None and is_gridded:
        # It takes longer than the search, and a raster holds only the bands that are asked for.
        placer = replace(placer, with_novelty=field is not None or "novelty" in ",".join(names_of(bands)))
        return placer.write(path, writer=gridded_writer(whole, field, composite, names_of(bands)))
    if path is not None:
        return placer.write(path, is_workbook, as_fcs)
    if isinstance(table, pd.DataFrame):
        return placer.beside(table)
    with tempfile.TemporaryDirectory(prefix="somkit-") as folder:
        placer.write(path := Path(folder, "rows.parquet"))
        return pd.read_parquet(path)


def _matching(
    model: Model,
    table: tables.TableLike,
    reference: tables.TableLike,
    options: tables.TableOptions,
    columns: Sequence[str],
) -> Matching:
    if are_paths(table) and str(table) == "-":
        raise ValueError("--resemble reads the table twice, so it cannot be standard input. Name a file.")
    rows, wanted = (read_for_model(model, one, options, columns)[0] for one in (table, reference))
    found = matching_weights(model, rows, wanted)
    if found.unmatched > _UNMATCHED_WORTH_A_NOTE:
        warn(
            f"{found.unmatched:.1%} of the rows to resemble lie in cells where this table has none, and no "
            "weight makes up for them. A smaller map leaves fewer."
        )
    return found


@dataclass(frozen=True)
class _Placer:
    model: Model
    table: tables.TableLike
    options: tables.TableOptions
    columns: Sequence[str]
    matching: Matching | None
    imputed: Added  # further columns, with a value for each unit
    field: Dataset | None  # the features of gridded data, whose samples are the table's rows
    with_novelty: bool = True

    def write(self, path: Path, is_workbook: bool = False, writer: Writer | None = None) -> Mapped:
        def work(chunks: tables.Chunks) -> Mapped:
            totals, watched, coming = Mapped(), copy_context(), iter(chunks)
            # The progress shown is that through the file, not that of each step on each chunk.
            with reporting(None):
                placed = self._placed(iter(lambda: watched.run(next, coming, None), None), totals)
                totals.added_columns = (writer or writers.write_chunks)(placed, path)
            _tell_of(chunks, totals)
            return totals

        if is_workbook:
            self._refuse_long_workbook()
        clustering = self.model.clustering_
        whole = is_workbook or bool(clustering and clustering.has_limits)
        if str(path) == "-":  # what has been printed cannot be taken back
            return work(tables.Chunks(self.table, self.options, whole=whole))
        return tables.pass_over(self.table, self.options, work, whole=whole)

    def beside(self, frame: pd.DataFrame) -> pd.DataFrame:
        chunks, totals = tables.Chunks(self.table, self.options, whole=True), Mapped()
        [(_, added)] = self._placed(chunks, totals)
        _tell_of(chunks, totals)
        names = free_names(added, map(str, frame.columns))
        columns = pa.table(list(map(pa.array, added.values())), names).to_pandas()
        return pd.concat([frame, columns.set_axis(frame.index)], axis="columns")

    def _placed(self, chunks: Iterable[tables.Table], totals: Mapped) -> Iterator[tuple[tables.Table, Added]]:
        som, previous = self.model.som_, None
        for chunk in chunks:
            if (data := self.field) is None:
                features = tables.model_features(chunk, self.model.schema, self.columns)
                data = dataset_for(self.model, features, self.table)
            data.remember_winners(som.search_, som.rows(data.for_many_passes()))
            totals.count(added := placements(self.model, data, previous, self.with_novelty))
            if self.with_novelty and (detector := som.detector_):
                source, novelty = som.rows(data, device="cpu"), np.ma.filled(added["novelty"], 0)
                added["unusual_columns"] = unusual_columns(som, source, novelty, previous)
                previous = detector.remembered(source, previous) if detector.memory else None
            for name, values in self.imputed.items():
                added[name] = np.ma.masked_array(values[added["unit"]], added["unit"] < 0)
            if self.matching:
                added["weight"] = looked_up(self.matching.unit_weights, added["unit"], absent=0)
                totals.unmatched = self.matching.unmatched
                totals.effective_rows = self.matching.effective_rows
            yield chunk, added

    def _refuse_long_workbook(self) -> None:
        """Count the rows of a large table only until it is clear that no sheet holds them."""
        n_rows, chunks = 0, tables.Chunks(self.table, self.options)
        for chunk in () if chunks.is_one else chunks:
            if (n_rows := n_rows + len(chunk)) > SHEET_ROWS:
                raise ValueError(
                    f"An Excel sheet holds {SHEET_ROWS:,} rows, and {chunks.name} has more. "
                    "Write .csv or .parquet."
                )


def _tell_of(chunks: tables.Chunks, totals: Mapped) -> None:
    tell(chunks.notes)
    if totals.unusual_rows > UNFAMILIAR_SHARE * (n_placed := totals.rows - totals.rows_without_values):
        warn(
            f"{totals.unusual_rows:,} of {n_placed:,} rows are unlike the training rows, so trust "
            "their results little. Check that the columns have the same units of measure as in training."
        )

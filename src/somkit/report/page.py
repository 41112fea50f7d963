"""Putting the page together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from .. import metrics
from ..atomic import replacing
from ..clustering.rows import Placed
from ..columns.chunked import ChunkedColumn, chunks
from ..data import adapters, scans
from ..data.dataset import Data, Dataset, Labels
from ..estimators.model import AnyModel, Model
from ..metrics.diagnosis import Diagnosis
from ..types import FilePath, Indices
from . import changes, clusters, privacy, similar, summary, views
from . import rows as row_table
from .columns import Codes, Column, gather
from .disclosure import FEWEST_ROWS
from .packing import Payload, pack
from .payload import Overview, check_size
from .template import code_for, filled

type Shown = str | Sequence[str] | Mapping[str, Labels]

_TITLE = "Self-organizing map"


@dataclass(frozen=True)
class Page:
    """A page's HTML, and what it takes to tell which rows of the table its reader has selected."""

    html: str
    overview: Overview | None  # the page about a field has none, and nothing to select
    listed: Indices  # the places in the table of the rows that the page lists

    def write(self, path: FilePath) -> None:
        with replacing(path) as draft:
            draft.write_text(self.html, encoding="utf-8", errors="replace", newline="\n")

    def rows_in(self, buckets: Sequence[int]) -> Indices:
        """The places in the table of all rows in these buckets of the overview, listed or not."""
        found, first = [np.empty(0, np.intp)], 0
        for split in self.overview.splits if self.overview else ():
            own = [bucket - first for bucket in buckets if 0 <= bucket - first < split.n_buckets]
            found += [
                start + np.flatnonzero(np.isin(some, own)) for start, some in chunks(split.buckets) if own
            ]
            first += split.n_buckets
        return np.sort(np.concatenate(found))


def write_report(
    som: AnyModel,
    X: Data,
    path: FilePath,
    *,
    y: Labels | None = None,
    show: Shown = (),
    rows: bool | int = True,
    title: str | None = None,
    row_numbers: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    diagnosis: Diagnosis | None = None,
) -> int:
    """Write an interactive page about a map and its rows, as one HTML file that needs no network.

    The page holds the map's features, `y`, and what `show` names: no other column of `X`, nor its index.

    Parameters
    ----------
    som : a fitted SOM, SOMClassifier, SOMRegressor or SOMClustering, or whatever `load` returns
    X : array, frame, or table files as `SOM.fit` takes them
        The rows to place on the map; they need not be those it was trained on.
    y : array, or the name of a column of `X`
        Each row's known class or target. By default, the column that ``somkit train`` was given.
    show : names of columns of `X`, or a mapping from names to arrays
        Further columns for the page, such as a name to search by.
    rows : bool or int
        True lists all rows or, if that would make the file large, a sample. A number is the most to list.
        False leaves only averages over five rows or more. Counts and averages always cover all rows.
    title : str
    row_numbers : array of int
        What the page calls each row; by default its position, from 0.
    sample_weight : array
        How much each row counts in the verdict and its measures. Counts and averages take each row once.
    diagnosis : what `metrics.diagnose` gave for these rows, if that is at hand

    Returns
    -------
    The number of rows that the page lists.
    """
    page = compose(som, X, y, show, rows, title, row_numbers, sample_weight, diagnosis)
    page.write(path)
    return len(page.listed)


def compose(
    som: AnyModel,
    X: Data,
    y: Labels | None,
    show: Shown,
    rows: bool | int,
    title: str | None,
    row_numbers: ArrayLike | None,
    sample_weight: ArrayLike | None,
    diagnosis: Diagnosis | None,
) -> Page:
    """The page that `write_report` writes."""
    if not isinstance(rows, Integral | np.bool_) or rows < 0:
        raise ValueError(f"rows must be True, False or the most rows to list, not {rows!r}.")
    model = Model.of(som)
    if model.schema.gridded:
        from .fields import field_page  # it brings in matplotlib

        if not rows:
            raise ValueError("The page about a field shows its units as they are, so it takes no --no-rows.")
        data = model.som_.dataset(X)
        diagnosis = diagnosis or metrics.diagnose(model.som_, data, sample_weight)
        return Page(field_page(model, data, title or _TITLE, diagnosis), None, np.arange(0))
    check_size(model.som_)
    if model.schema.embedding and not rows:
        raise ValueError("A map of dissimilarities is described by single rows, so it takes no --no-rows.")
    show = [show] if isinstance(show, str) else show
    data, placed = _read(model, X, y, show)
    _check_placed(len(placed), private=not rows)
    numbers = _row_numbers(row_numbers, len(data))
    columns = gather(model, data, placed, y, show)
    overview = Overview.of(model.som_, placed, columns, private=not rows)
    affordable = rows is True or rows is np.True_
    size = row_table.affordable(model.som_, columns, len(data)) if affordable else int(rows)
    chosen = row_table.sample(placed, size)
    if rows:
        weighted = model.clustering_ and model.clustering_.placed(data, sample_weight)
        blocks = _with_rows(model, overview, columns, placed, weighted, chosen, numbers)
    else:
        blocks = {"overview-data": _without_rows(model, overview)}
    diagnosis = diagnosis or metrics.diagnose(model.som_, data, sample_weight)
    html = _html(
        overview, blocks, title or _TITLE, diagnosis, len(data), len(chosen), sample_weight is not None
    )
    return Page(html, overview, chosen)


def _read(model: Model, X: Data, y: Labels | None, show: Shown) -> tuple[Dataset, Placed]:
    """The table, with the columns that `y` and `show` name, and its rows on the map."""
    if adapters.adapter_name(X) == "scans":
        names = ([y] if isinstance(y, str) else []) + ([] if isinstance(show, Mapping) else list(show))
        data = scans.read(X, model.schema, None, None, names)
    else:
        data = model.som_.dataset(X)
    if model.clustering_:
        return data, model.clustering_.placed(data)
    return data, Placed(model.som_.search_, model.som_.rows(data))


def _with_rows(
    model: Model,
    overview: Overview,
    columns: list[Column],
    placed: Placed,
    weighted: Placed | None,
    chosen: Indices,
    numbers: Codes | None,
) -> dict[str, Payload]:
    """The blocks of a page with rows. Only it may hold the codebook, or sums that no rule checks."""
    som = model.som_
    data = overview.payload(chosen) | {
        "sites": views.sites(overview.columns),
        "tree": views.tree(som),
        "time": views.time(som, placed, overview.columns, chosen),
        "medoids": som.medoid_names_ if model.schema.embedding else None,
        "space": similar.distances(som, placed, overview.columns, chosen),
    }
    listing = row_table.listing(
        columns, row_table.scores(model, placed, chosen), chosen, placed.winners, numbers
    )
    blocks = {"overview-data": data, "row-data": listing}
    if model.clustering_ and weighted is not None:
        others = clusters.OtherCounts.of(model.clustering_, weighted, chosen)
        data["clustering"] = clusters.facts(model.clustering_, overview.columns[0].categories, others)
        if others.labels:
            blocks["cluster-data"] = others.labels
    return blocks


def _without_rows(model: Model, overview: Overview) -> Payload:
    if not (clustering := model.clustering_):
        return overview.payload(np.arange(0))
    named, *others = overview.columns
    named = replace(named, categories=clusters.discreet_names(clustering, overview.columns))
    facts = clusters.facts(clustering, named.categories, clusters.OtherCounts())
    return replace(overview, columns=[named, *others]).payload(np.arange(0)) | {"clustering": facts}


def _html(
    overview: Overview,
    blocks: dict[str, Payload],
    title: str,
    diagnosis: Diagnosis,
    n_rows: int,
    n_listed: int,
    weighted: bool,
) -> str:
    som, private, data = overview.som, overview.private, blocks["overview-data"]
    parts = {name for name in ("clustering", "time", "sites", "tree") if data.get(name)}
    return filled(
        "page.html",
        ["page"],
        code_for(frozenset(parts if private else {*parts, "rows"})),
        blocks={name: pack(block) for name, block in blocks.items()},
        parts=parts,
        rows=not private,
        title=title,
        som=som,
        grid=som.grid_,
        features=[column.name for column in overview.columns if column.role == "feature"],
        changes=changes.changes(som.features_, private),
        scale=changes.SCALES[som.scale],
        observations=summary.observations(overview),
        diagnosis=diagnosis,
        findings=list(map(privacy.without_values, diagnosis.findings)) if private else diagnosis.findings,
        measures=summary.measures(diagnosis, overview, weighted),
        n_rows=n_rows,
        n_placed=int(overview.hits.sum()),
        n_listed=n_listed,
        fewest_rows=FEWEST_ROWS,
    )


def _check_placed(n_placed: int, private: bool) -> None:
    if not n_placed:
        raise ValueError("No row has a usable value, so there is nothing to report.")
    if private and n_placed < FEWEST_ROWS:
        raise ValueError(
            f"A report without rows shows averages over at least {FEWEST_ROWS} rows, "
            f"but there are only {n_placed}."
        )


def _row_numbers(given: ArrayLike | None, n_rows: int) -> Codes | None:
    if given is None:
        return None
    numbers = given if isinstance(given, ChunkedColumn) else np.asarray(given)
    if numbers.shape != (n_rows,) or numbers.dtype.kind not in "iu":
        raise ValueError(f"row_numbers needs a whole number for each of {n_rows:,} rows.")
    return numbers

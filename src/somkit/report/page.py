"""Putting the page together."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import metrics
from ..atomic import replacing
from ..clustering.rows import Placed
from ..columns.chunked import ChunkedColumn, chunks
from ..data import adapters, scans
from ..estimators.model import Model
from ..metrics.diagnosis import Diagnosis
from ..types import Indices
from . import clusters, privacy, space, summary, views
from . import rows as row_table
from .columns import gather
from .disclosure import FEWEST_ROWS
from .packing import pack
from .payload import Overview, check_size
from .tallies import stretched_sums
from .template import render


@dataclass(frozen=True)
class Page:
    """A page's HTML, and what it takes to tell which rows of the table its reader has selected."""

    html: str
    overview: Overview | None  # the page about a field has none, and nothing to select
    listed: Indices  # the places in the table of the rows that the page lists

    def write(self, path: str | os.PathLike[str]) -> None:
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
    som: Any,
    X: Any,
    path: str | os.PathLike[str],
    *,
    y: Any = None,
    show: str | Sequence[str] | Mapping[str, Any] = (),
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
    som: Any,
    X: Any,
    y: Any = None,
    show: str | Sequence[str] | Mapping[str, Any] = (),
    rows: bool | int = True,
    title: str | None = None,
    row_numbers: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    diagnosis: Diagnosis | None = None,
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
        return Page(field_page(model, data, title or "Self-organizing map", diagnosis), None, np.arange(0))
    check_size(model.som_)
    if model.schema.embedding and not rows:
        raise ValueError("A map of dissimilarities is described by single rows, so it takes no --no-rows.")
    show = [show] if isinstance(show, str) else show
    names = [y] * isinstance(y, str) + ([] if isinstance(show, Mapping) else list(show))
    is_files = adapters.adapter_name(X) == "scans"
    data = scans.read(X, model.schema, None, None, names) if is_files else model.som_.dataset(X)
    placed = (
        model.clustering_.placed(data)
        if model.clustering_
        else Placed(model.som_.search_, model.som_.rows(data))
    )
    _check_placed(len(placed), private=not rows)
    numbers = _row_numbers(row_numbers, len(data))
    columns = gather(model, data, placed, y, show)
    overview = Overview.of(model.som_, placed, columns, private=not rows)
    size = row_table.affordable(columns, len(data)) if rows is True or rows is np.True_ else int(rows)
    chosen = row_table.sample(placed, size)
    page_data, listing, others = overview.payload(), None, clusters.OtherCounts()
    if rows:
        scored = row_table.scores(model, placed, chosen)
        listing = row_table.listing(columns, scored, chosen, placed.winners, numbers)
        listing["space"] = space.distances(model.som_, placed, overview.columns, chosen)
        _add_details(page_data, overview, chosen)
    else:
        _add_discreet_details(page_data, overview, model)
    if clustering := model.clustering_:
        if rows:
            weighted = clustering.placed(data, sample_weight)
            others = clusters.OtherCounts.of(clustering, weighted, chosen)
        page_data["clustering"] = clusters.facts(clustering, page_data["columns"][0]["categories"], others)
    diagnosis = diagnosis or metrics.diagnose(model.som_, data, sample_weight)
    html = render(
        overview,
        title=title or "Self-organizing map",
        diagnosis=diagnosis,
        findings=diagnosis.findings if rows else list(map(privacy.without_values, diagnosis.findings)),
        measures=summary.measures(diagnosis, overview, weighted=sample_weight is not None),
        n_rows=len(data),
        n_listed=len(chosen),
        data=pack(page_data),
        rows=listing and pack(listing),
        other_clusters=others.labels and pack(others.labels),
    )
    return Page(html, overview, chosen)


def _add_details(data: dict[str, Any], overview: Overview, chosen: Indices) -> None:
    """What only a page with rows may hold: it comes from the codebook, or from sums that no rule checks."""
    data |= {"sites": views.sites(overview.columns), "tree": views.tree(overview.som)}
    for column, sent in zip(overview.columns, data["columns"], strict=True):
        if column.stretch and (axis := space.axis(column, chosen)):
            sent |= {"axis": axis, "stretched": stretched_sums(column, overview.splits)}
    if overview.som.features_.embedding:
        data["medoids"] = overview.som.medoid_names_


def _add_discreet_details(data: dict[str, Any], overview: Overview, model: Model) -> None:
    for place, column in enumerate(overview.columns):
        if column.stretch:
            data["columns"][place]["axis"] = space.axis_for_plane(overview.own_plane(place))
    if model.clustering_:
        data["columns"][0]["categories"] = clusters.discreet_names(model.clustering_, overview.columns)


def _check_placed(n_placed: int, private: bool) -> None:
    if not n_placed:
        raise ValueError("No row has a usable value, so there is nothing to report.")
    if private and n_placed < FEWEST_ROWS:
        raise ValueError(
            f"A report without rows shows averages over at least {FEWEST_ROWS} rows, "
            f"but there are only {n_placed}."
        )


def _row_numbers(given: ArrayLike | None, n_rows: int) -> Any:
    if given is None:
        return None
    numbers = given if isinstance(given, ChunkedColumn) else np.asarray(given)
    if numbers.shape != (n_rows,) or numbers.dtype.kind not in "iu":
        raise ValueError(f"row_numbers needs a whole number for each of {n_rows:,} rows.")
    return numbers

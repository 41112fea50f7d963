"""Putting the page together."""

import base64
import hashlib
import os
from collections.abc import Mapping, Sequence
from importlib.resources import files
from numbers import Integral
from typing import Any

import jinja2
import numpy as np
from numpy.typing import ArrayLike

from .. import metrics
from ..atomic import replacing
from ..clustering.rows import Placed
from ..columns.chunked import ChunkedColumn
from ..data import adapters, scans
from ..estimators.model import Model
from ..metrics.diagnosis import Diagnosis
from . import privacy, summary
from . import rows as row_table
from .columns import gather
from .disclosure import FEWEST_ROWS
from .packing import pack
from .payload import Overview, check_size

# They share one scope, so each may use what those before it define.
SCRIPTS = (
    *("data", "format", "dom", "colors", "geometry", "layers", "state", "selection", "view"),
    *("pointer", "map", "planes", "compare", "csv", "search", "table", "main"),
)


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
    if not isinstance(rows, Integral | np.bool_) or rows < 0:
        raise ValueError(f"rows must be True, False or the most rows to list, not {rows!r}.")
    parts = Model.of(som)
    check_size(parts.som_)
    with replacing(path) as draft:
        show = [show] if isinstance(show, str) else show
        names = [y] * isinstance(y, str) + ([] if isinstance(show, Mapping) else list(show))
        is_files = adapters.adapter_name(X) == "scans"
        X = scans.read(X, parts.schema, None, None, names) if is_files else parts.som_.dataset(X)
        placed = Placed(parts.som_.search_, parts.som_.rows(X))
        units = placed.winners
        _check_placed(len(placed), private=not rows)
        numbers = _row_numbers(row_numbers, len(units))
        columns = gather(parts, X, placed, y, show)
        overview = Overview.of(parts.som_, placed, columns, private=not rows)
        size = row_table.affordable(columns, len(units)) if rows is True or rows is np.True_ else int(rows)
        chosen = row_table.sample(placed, size)
        scores = row_table.scores(parts, placed, chosen) if rows else []
        diagnosis = diagnosis or metrics.diagnose(parts.som_, X, sample_weight)
        page = _render(
            overview,
            title=title or "Self-organizing map",
            diagnosis=diagnosis,
            findings=diagnosis.findings if rows else list(map(privacy.without_values, diagnosis.findings)),
            measures=summary.measures(diagnosis, overview, weighted=sample_weight is not None),
            n_rows=len(units),
            n_listed=len(chosen),
            rows=pack(row_table.listing(columns, scores, chosen, units, numbers)) if rows else None,
        )
        draft.write_text(page, encoding="utf-8", errors="replace", newline="\n")
    return len(chosen)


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


def _render(overview: Overview, **facts: Any) -> str:
    folder = files(__package__)
    style = "\n".join(
        (folder / "style" / f"{name}.css").read_text("utf-8") for name in ("page", "map", "print")
    )
    script = "\n".join((folder / "script" / f"{name}.js").read_text("utf-8") for name in SCRIPTS)
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(counted=summary.counted, digest=_digest)
    return environment.from_string((folder / "page.html").read_text("utf-8")).render(
        som=overview.som,
        grid=overview.som.grid_,
        features=[column.name for column in overview.columns if column.role == "feature"],
        n_placed=int(overview.hits.sum()),
        fewest_rows=FEWEST_ROWS,
        observations=summary.observations(overview),
        overview=pack(overview.payload()),
        style=style,
        script=script,
        **facts,
    )


def _digest(source: str) -> str:
    """How a content security policy names the one script or style that may run."""
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()

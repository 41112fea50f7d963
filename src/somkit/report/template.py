"""The page's markup, with its style and its script inside."""

import base64
import hashlib
import re
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import jinja2

from . import changes, summary
from .disclosure import FEWEST_ROWS
from .payload import Overview

STYLES = ("page", "map", "panels", "print")

# They share one scope. Each may use what those before it define, and its functions what any defines.
SCRIPTS = (
    *("data", "format", "dom", "colors", "geometry", "axes", "layers", "state"),
    *("rows", "tallies", "selection", "differences", "distances", "edits"),
    *("text", "view", "legends", "labels", "pictures", "pointer", "zoom", "map"),
    *("chart", "histogram", "panels", "planes", "profile", "clusters", "distribution"),
    *("groups", "time", "sites", "tree", "compare", "similar", "columns"),
    *("csv", "search", "table", "notebook", "main"),
)


def render(overview: Overview, **facts: Any) -> str:
    """page.html, filled with `facts` and with what the overview says."""
    return filled(
        "page.html",
        STYLES,
        SCRIPTS,
        som=overview.som,
        grid=overview.som.grid_,
        features=[column.name for column in overview.columns if column.role == "feature"],
        changes=changes.changes(overview.som.features_, overview.private),
        scale=changes.scale_words(overview.som.scale),
        n_placed=int(overview.hits.sum()),
        fewest_rows=FEWEST_ROWS,
        observations=summary.observations(overview),
        **facts,
    )


def filled(template: str, styles: Sequence[str], scripts: Sequence[str], **facts: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(counted=summary.counted, digest=_digest)
    return environment.get_template(template).render(
        style=_joined([f"style/{name}.css" for name in styles]),
        script=_joined([f"script/{name}.js" for name in scripts]),
        **facts,
    )


def _joined(paths: list[str]) -> str:
    """These files without indents, blank lines and lines that are only a comment."""
    text = "".join(files(__package__).joinpath(path).read_text("utf-8") for path in paths)
    return re.sub(r"(?m)^ *(//.*\n|\n)?", "", text)


def _digest(source: str) -> str:
    """How a content security policy names the one script or style that may run."""
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()

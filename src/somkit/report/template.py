"""The page's markup, with its style and its script inside."""

import base64
import hashlib
import re
import zlib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import jinja2

from . import summary
from .packing import pack

# The scripts share one scope. Each may use what those before it define, and its functions what any defines.
# A name under a part of the page is left out of a page that lacks that part.
_SCRIPTS = {
    **dict.fromkeys(["data", "format", "dom", "colors", "geometry", "axes", "layers", "state"]),
    **dict.fromkeys(["rows", "tallies", "selection", "differences", "csv", "text", "view", "legends"]),
    **dict.fromkeys(
        ["labels", "pictures", "pointer", "zoom", "map", "chart", "histogram", "panels", "planes"]
    ),
    **dict.fromkeys(["edits", "profile", "clusters"], "clustering"),
    **dict.fromkeys(["distribution", "groups"]),
    **{"time": "time", "sites": "sites", "tree": "tree"},
    **dict.fromkeys(["distances", "similar", "search", "table"], "rows"),
    **dict.fromkeys(["compare", "columns", "notebook", "main"]),
}


class Code(NamedTuple):
    """The script and the style that the page holds `packed`, and that script/loader.js unpacks."""

    script: str
    style: str
    packed: str


@cache
def code_for(parts: frozenset[str]) -> Code:
    """The code of a page with these parts, among "rows", "clustering", "time", "sites" and "tree"."""
    script = _joined(f"script/{name}.js" for name, part in _SCRIPTS.items() if part is None or part in parts)
    style = _joined(f"style/{name}.css" for name in ("map", "panels", "print"))
    return Code(script, style, pack({"script": script, "style": style}, 9, zlib.Z_DEFAULT_STRATEGY))


def filled(template: str, styles: Iterable[str], code: Code | None, **facts: object) -> str:
    """A template with its `facts`. `styles` are those that it needs before any script has run."""
    style, loader = _joined(f"style/{name}.css" for name in styles), _joined(["script/loader.js"])
    return _environment().get_template(template).render(style=style, loader=loader, code=code, **facts)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: _joined([name])),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters.update(counted=summary.counted, digest=_digest)
    return environment


def _joined(paths: Iterable[str]) -> str:
    """These files without indents, blank lines and lines that are only a comment."""
    text = "".join(files(__package__).joinpath(path).read_text("utf-8") for path in paths)
    return re.sub(r"(?m)^ *(//.*\n|/\*.*\*/\n|\n)?", "", text)


def _digest(source: str) -> str:
    """How a content security policy names a script or a style that may run."""
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()

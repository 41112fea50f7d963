"""somkit demo"""

import shlex
import tempfile
from pathlib import Path

from ...io import writers
from ...workflow.options import PurposeOptions
from ..terminal import inert
from .map import map_
from .report import report
from .train import train


def demo(folder: Path | None = None, /) -> None:
    """Train a map on 178 Italian wines, place each wine on it, and write a report.

    Parameters
    ----------
    folder
        Where to put the files; by default a new temporary folder.
    """
    from sklearn.datasets import load_wine

    folder = folder or Path(tempfile.mkdtemp(prefix="somkit-demo-"))
    table, model, mapped, page = (folder / f"wine{end}" for end in (".csv", ".som", "-mapped.csv", ".html"))
    for path in (table, model, mapped, page):
        if path.exists():
            raise ValueError(f"{path} exists already. Give the demo another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    wine = load_wine()
    measurements = dict(zip(wine.feature_names, wine.data.T, strict=True))
    writers.write_columns({"cultivar": ["ABC"[index] for index in wine.target], **measurements}, table)

    print("The chemistry of 178 wines from three cultivars (Forina et al., as shipped with scikit-learn).")
    _show("train", table, "--label", "cultivar", "--clusters", 3, "-o", model)
    train(table, output=model, purpose=PurposeOptions(label="cultivar", clusters="3"))
    _show("map", model, table, "-o", mapped)
    map_(model, table, output=mapped)
    _show("report", model, table, "-o", page)
    report(model, table, output=page)
    print(f"\nOpen {inert(page.resolve().as_uri())} in a browser.")


def _show(*arguments: object) -> None:
    print(f"\n$ somkit {inert(shlex.join(map(str, arguments)))}", flush=True)

"""somkit demo"""

import shlex
import tempfile
from pathlib import Path

from ..formats import tables
from .map import map_
from .terminal import inert
from .train import train


def demo(folder: Path | None = None, /) -> None:
    """Train a map on 178 Italian wines and place each wine on it.

    Parameters
    ----------
    folder
        Where to put the files; by default a new temporary folder.
    """
    from sklearn.datasets import load_wine

    folder = folder or Path(tempfile.mkdtemp(prefix="somkit-demo-"))
    table, model, mapped = (folder / name for name in ("wine.csv", "wine.som", "wine-mapped.csv"))
    for path in (table, model, mapped):
        if path.exists():
            raise ValueError(f"{path} exists already. Give the demo another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    wine = load_wine()
    measurements = dict(zip(wine.feature_names, wine.data.T, strict=True))
    tables.write_columns({"cultivar": ["ABC"[index] for index in wine.target], **measurements}, table)

    print("The chemistry of 178 wines from three cultivars (Forina et al., as shipped with scikit-learn).")
    _show("train", table, "--label", "cultivar", "-o", model)
    train(table, output=model, label="cultivar")
    _show("map", model, table, "-o", mapped)
    map_(model, table, output=mapped)


def _show(*arguments: object) -> None:
    print(f"\n$ somkit {inert(shlex.join(map(str, arguments)))}", flush=True)

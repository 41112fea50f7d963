"""SOM_PAK's codebook (.cod) and data (.dat) files. In both, x varies fastest, as somkit's column does."""

from collections.abc import Iterable, Iterator
from itertools import repeat

from ...data.dataset import Data
from ...estimators.som import SOM
from ...notes import warn
from ...tables.options import TableOptions
from ...tables.readers.failures import naming
from ...tables.readers.som_data import parse_som_pak
from ...tables.readers.unpacking import read_bytes
from ...types import FilePath, Floats
from .foreign import (
    Column,
    codebook_of,
    exported_codebook,
    exported_rows,
    losses,
    one_by_one,
    single_word,
    write_lines,
)

_TOPOLOGIES = {"hexa": "hexagonal", "rect": "rectangular"}
_LONGEST_LINE = 49_000  # bytes; SOM_PAK gives up at 50,000


def read_cod(path: FilePath) -> SOM:
    """Read a map. The labels of its units, if any, are in `metadata_["unit_labels"]`."""
    with naming(path):
        file = parse_som_pak(read_bytes(path), TableOptions())
        if file is None or len(file[0]) < 4:
            raise ValueError("A SOM_PAK map starts with a line like '16 hexa 12 10 bubble'.")
        header, cells = file
        dimension, topology, x, y, *rest = map(str.lower, header)
        n_features, shape = int(dimension), (int(y), int(x))
        som = SOM.from_codebook(
            codebook_of(cells, n_features, shape),
            shape,
            feature_names=cells.names[:n_features] if cells.names[0] else None,
            topology=_TOPOLOGIES[topology],
            neighborhood="bubble" if rest == ["bubble"] else "gaussian",
        )
    for name, column in zip(cells.names[n_features:], cells.columns[n_features:], strict=True):
        if name.startswith("label"):
            som.metadata_["unit_labels"] = column.to_pylist()
    return som


def write_cod(som: SOM, path: FilePath, scaled: bool = False) -> list[str]:
    """Write a map, and return a note on each thing that the file cannot hold."""
    codebook, (y, x) = exported_codebook(som, scaled), som.grid_.shape
    neighborhood = "bubble" if som.neighborhood == "bubble" else "gaussian"
    header = f"{codebook.shape[1]} {som.grid_.topology[:4]} {x} {y} {neighborhood}"
    labels = som.metadata_.get("unit_labels") or repeat(None, len(codebook))
    return _write(path, header, som, codebook, labels) + losses(som, scaled, _TOPOLOGIES.values())


def write_dat(som: SOM, X: Data, path: FilePath, scaled: bool = False, labels: Column | None = None) -> None:
    """Write rows with the columns of the map's codebook."""
    source = som.rows(X)
    if labels is not None and len(labels) != source.n_rows:
        raise ValueError(f"There are {len(labels):,} labels for {source.n_rows:,} rows.")
    texts = repeat(None, source.n_rows) if labels is None else one_by_one(labels)
    words = (single_word(label) if isinstance(label, str) else "" for label in texts)
    for note in _write(path, str(source.n_features), som, exported_rows(som, source, scaled), words):
        warn(f"{path}: {note}")


def _write(
    path: FilePath,
    header: str,
    som: SOM,
    vectors: Iterable[Floats],
    labels: Iterable[str | None],
) -> list[str]:
    names = " ".join(["#n", *map(single_word, som.features_.feature_names)]) if som.features_.names else ""
    notes = set()

    def lines() -> Iterator[str]:
        if len(names.encode()) > _LONGEST_LINE:
            notes.add("The names of the columns are left out: SOM_PAK cannot read so long a line.")
        elif names:
            yield names
        for vector, label in zip(vectors, labels, strict=True):
            yield (line := _line(vector.tolist(), (label or "").split()))
            if len(line) > _LONGEST_LINE:
                notes.add(f"SOM_PAK reads lines of 50,000 characters, too few for {len(vector):,} columns.")

    write_lines(path, [header], lines())
    return sorted(notes)


def _line(values: list[float], labels: list[str]) -> str:
    """With all digits if they fit; else with those of SOM_PAK's float32, or the six that it writes itself."""
    for number in (repr, "{:.9g}".format, "{:.6g}".format):
        line = " ".join([" ".join(map(number, values)).replace("nan", "x"), *labels])
        if len(line) <= _LONGEST_LINE:
            break
    return line

"""From a model with clusters to its edits, its profile and other numbers of clusters."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

import pandas as pd
from sklearn.frozen import FrozenEstimator

from .. import metrics, tables
from ..clustering.edits import Edits
from ..clustering.stability import Comparison
from ..columns.chunk_file import Values
from ..columns.chunked import Column
from ..columns.names import free_names
from ..data.dataset import Dataset
from ..estimators.clustering import SOMClustering
from ..estimators.model import Model, clustering_of
from ..estimators.som import SOM
from ..io.models import save
from ..io.writers.tables import check_table_output, write_columns
from ..metrics.profiles import is_worth_a_profile
from ..notes import warn
from .answers import remembered
from .options import ClusterMethod, PurposeOptions
from .outputs import check_outputs, check_suffix
from .reading import inputs_of, opened
from .weights import ROLE, read_weighted

_OTHER = "other:"
_MOST_BYTES_OF_EDITS = 1 << 26


@dataclass(frozen=True)
class Review:
    """All that `somkit clusters` is asked. `changes` are edits, as `SOMClustering.edit` takes them."""

    model: Path
    table: tables.TableLike | None
    changes: Mapping[str, object]
    output: Path | None
    profile: Path | None
    compare: bool

    def run(
        self, reading: tables.TableOptions, columns: Sequence[str], jobs: int | None
    ) -> tuple[Model, Comparison | None]:
        self._check()
        model = opened(self.model, jobs)
        clustering, data = clustering_of(model), None
        if self.table is not None:
            data = read_with_others(model, self.table, reading, columns, others=self.profile is not None)
        weights = None if data is None else data.weights
        clustering.edit(self.changes, data, weights)
        if self.profile is not None and data is not None:
            write_profile(metrics.profile(model, data, weights, others=others_of(data)), self.profile)
        if self.output is not None:
            save(model, self.output)
        if not self.compare or data is None:
            return model, None
        return model, clustering.compare_counts(data, sample_weight=weights)

    def _check(self) -> None:
        """The output may be the model itself, which is replaced only once the new one is whole."""
        check_outputs([self.output, self.profile], inputs_of(self.table))
        check_suffix(self.output, ".som")
        if self.profile is not None:
            check_table_output(self.profile)
        if self.changes and self.output is None:
            raise ValueError("Name the model to write with -o FILE. It may be the one that is read.")
        if self.table is None and (self.profile or self.compare or Edits.of(self.changes).needs_rows):
            raise ValueError("That needs the rows. Name a table after the model.")


def as_before(purpose: PurposeOptions, earlier: SOMClustering) -> PurposeOptions:
    """With the `earlier` model's settings for clusters, but for those that are given."""
    return replace(
        purpose,
        clusters=purpose.clusters or str(earlier.n_clusters),
        cluster_method=purpose.cluster_method or cast(ClusterMethod, earlier.method),
        min_size=earlier.min_size if purpose.min_size is None else purpose.min_size,
        max_size=earlier.max_size if purpose.max_size is None else purpose.max_size,
    )


def fit_clusters(purpose: PurposeOptions, som: SOM, data: Dataset, previous: object) -> SOMClustering:
    """The clusters of `somkit train`, under the numbers and names of any `previous` model's that match."""
    clustering = SOMClustering(
        "auto" if purpose.clusters in (None, "auto") else int(str(purpose.clusters)),
        method=purpose.cluster_method or "auto",
        som=FrozenEstimator(som),
        min_size=purpose.min_size,
        max_size=purpose.max_size,
        stability=True,
    ).fit(data, None, data.weights)
    if previous is not None:
        matched, names = clustering.match(previous, data).values(), clustering_of(previous).cluster_names_
        if lost := [repr(name) for number, name in enumerate(names) if number not in matched]:
            warn(f"No cluster matches {', '.join(lost)} of the previous model.")
    return clustering


def changes_from(path: Path | None, renames: Sequence[str], merges: Sequence[str]) -> Mapping[str, object]:
    """The edits in a file, or those of the options ``--rename 0=Name`` and ``--merge 1,2``."""
    if path is None:
        if not all("=" in text for text in renames):
            raise ValueError('--rename needs a cluster\'s number and its name, such as "0=Big spenders".')
        names = {key.strip(): name for key, name in (text.split("=", 1) for text in renames)}
        merge = [[key.strip() for key in text.split(",")] for text in merges]
        return {"names": names, "merge": merge} if names or merge else {}
    if renames or merges:
        raise ValueError("--edits goes with neither --rename nor --merge. Run the command again for those.")
    try:
        with path.open("rb") as file:
            return json.loads(file.read(_MOST_BYTES_OF_EDITS))
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not a file of edits, as the report saves them: {error}") from None


def read_with_others(
    model: Model, table: tables.TableLike, reading: tables.TableOptions, columns: Sequence[str], others: bool
) -> Dataset:
    """A table with its weights and, if `others` are wanted, its columns that are not features."""
    schema = model.schema

    def aside(chunk: tables.Table) -> dict[str, Values]:
        if not others or schema.names is None:
            return {}
        dull = [name for name, why in schema.left_out.items() if not is_worth_a_profile(why)]
        used = chunk.find_all(columns) if columns else map(chunk.match, schema.names)
        skipped = {*used, *map(chunk.match, dull), remembered(model, chunk, ROLE)}
        return {_OTHER + name: _as_read(chunk, name) for name in chunk.names if name not in skipped}

    return read_weighted(model, table, reading, columns, aside)[0]


def _as_read(chunk: tables.Table, name: str) -> pd.Series:
    """A stray word in a column that is no feature must not stop the work."""
    if chunk.kind(name) == "numbers" and len((parsed := chunk.parse(name)).words):
        return pd.Series(parsed.values)
    return chunk.values(name)


def others_of(data: Dataset) -> dict[str, Column]:
    return {key.removeprefix(_OTHER): cells for key, cells in data.columns.items() if key.startswith(_OTHER)}


def write_profile(profile: pd.DataFrame, path: Path) -> None:
    """With a column for each cluster, so that one line compares them all."""
    keys = free_names(profile.columns.names, profile.index)
    lines = {key: profile.columns.get_level_values(level).to_numpy() for level, key in enumerate(keys)}
    write_columns(lines | dict(zip(profile.index, profile.to_numpy(float), strict=True)), path)

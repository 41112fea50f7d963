"""What the commands say about clusters."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from .terminal import Facts, Fields

if TYPE_CHECKING:
    from ..estimators.clustering import SOMClustering

_MOST_SHOWN = 20


def cluster_facts(clustering: SOMClustering | None) -> Facts:
    """As `--json` prints them."""
    if clustering is None:
        return {"clusters": None}
    stability = clustering.stability_
    return {
        "clusters": clustering.describe().reset_index().to_dict("records"),
        "cluster_method": clustering.method,
        "stability": stability and stability.overall,
        "shaky_clusters": stability and stability.shaky,
        "stable_counts": clustering.stable_counts_,
    }


def cluster_fields(facts: Facts) -> Fields:
    """The same facts for people."""
    if not (clusters := facts["clusters"]):
        return []
    if counts := facts["stable_counts"]:
        most = f"are {_listed(counts)}" if len(counts) > 1 else f"is {counts[0]}"
        return [
            ("Clusters", "1: the table has no natural border. It can still be divided into segments."),
            ("  Advice", f"The most stable numbers of segments {most}: pass --clusters {counts[-1]}, say."),
        ]
    fields: Fields = [("Clusters", len(clusters))]
    for cluster in clusters[:_MOST_SHOWN]:
        sureness = f", stability {cluster['stability']:.2f}" if "stability" in cluster else ""
        size = f"{cluster['size']:,} rows ({cluster['share']:.0%}){sureness}"
        fields += [(f"  {cluster['cluster']}", f"{cluster['name']}: {size}"), ("", f"  {cluster['traits']}")]
    if len(clusters) > _MOST_SHOWN:
        fields.append(("", f"and {len(clusters) - _MOST_SHOWN} more; --json lists all"))
    if facts["stability"] is not None:
        meaning = "agreement with the clusters of resampled rows, where 1 is the same"
        fields.append(("Stability", f"{facts['stability']:.2f} ({meaning})"))
    if shaky := facts["shaky_clusters"]:
        which = f"Clusters {_listed(shaky)} are" if len(shaky) > 1 else f"Cluster {shaky[0]} is"
        fields += [
            ("  Problem", f"{which} shaky: another sample of the rows often divides them otherwise."),
            ("  Advice", "`somkit clusters MODEL TABLE --compare` shows which numbers of clusters hold."),
        ]
    return fields


def comparison_fields(rows: Sequence[Mapping[str, float]]) -> Fields:
    """A line for each number of clusters."""
    line = "{explained_variance:>18.1%}{silhouette:>12.2f}{stability:>11.2f}"
    heading: Fields = [("Number", "Explained variance  Silhouette  Stability")] if rows else []
    return heading + [(f"  {row['n_clusters']}", line.format_map(row)) for row in rows]


def _listed(numbers: Sequence[int]) -> str:
    return f"{', '.join(map(str, numbers[:-1]))} and {numbers[-1]}"

"""What `train` builds on the map: a classifier, a regressor, clusters."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from .describing import Fields
from .inputs import TrainingData
from .options import flattened
from .terminal import joined, print_note

_MOST_CLUSTERS_SHOWN = 20


@dataclass(frozen=True, kw_only=True)
class PurposeOptions:
    """What the map is for, besides being looked at.

    Parameters
    ----------
    label
        Learn to predict the classes in this column. It is never a feature.
    target
        Learn to predict the numbers in this column. It is never a feature.
    method
        How the units predict: all by nearness (the default), the winner alone, or after Kohonen's LVQ.
    clusters
        Cut the map into this many clusters, or "auto".
    max_size
        The most rows in a cluster.
    min_size
        The fewest rows in a cluster.
    """

    label: str | None = None
    target: str | None = None
    method: Literal["smooth", "vote", "lvq"] | None = None
    clusters: str | None = None
    max_size: int | None = None
    min_size: int | None = None

    def check(self) -> None:
        """Refuse what cannot work, before the table is read."""
        if self.label is not None and self.target is not None:
            raise ValueError("A model predicts one column: give --label (classes) or --target (numbers).")
        if self.method and self.label is None and (self.target is None or self.method == "lvq"):
            raise ValueError(
                f"--method {self.method} needs --label" + " or --target" * (self.method != "lvq") + "."
            )
        if self.clusters not in (None, "auto") and not (
            str(self.clusters).isdecimal() and int(str(self.clusters))
        ):
            raise ValueError(f"--clusters needs a number from 1 up, or auto, not {self.clusters!r}.")
        for option, size in (("--max-size", self.max_size), ("--min-size", self.min_size)):
            if size is not None and size < 1:
                raise ValueError(f"{option} needs a number from 1 up, not {size}.")


Purpose = Annotated[PurposeOptions, flattened("Prediction and clusters", 0)]
NO_PURPOSE = PurposeOptions()


def read_answers(data: TrainingData, purpose: PurposeOptions) -> Any:
    """The column to predict, or None. It is read before training, so that a bad cell costs no time."""
    from ..estimators.targets import MAX_CLASSES
    from ..formats.tables.categories import merge_spellings

    if purpose.label is None and purpose.target is None:
        return None
    name = data.metadata["target" if purpose.label is None else "label"]
    if purpose.label is None and not data.table.text(name).str.contains(r"\d").any():
        raise data.table.error(f"Column {name!r} holds no numbers. To predict classes, use --label.")
    answers = data.table.numbers(name) if purpose.label is None else merge_spellings(data.table.text(name))
    if not answers.notna().any():
        raise data.table.error(f"Column {name!r} has no values to learn from.")
    if purpose.label is not None and (n_classes := answers.nunique()) > min(answers.count() / 2, MAX_CLASSES):
        print_note(
            f"{name!r} has {n_classes:,} different values in {answers.count():,} rows, too many for classes. "
            "Plots will show them, but the model will not predict them. To predict a number, use --target."
        )
        return None
    return answers


def build_on(som: Any, X: Any, answers: Any, purpose: PurposeOptions) -> tuple[Any, dict[str, Any]]:
    """The model to save, made from a fitted map, and the facts about its cross-validation."""
    from sklearn.frozen import FrozenEstimator

    from ..estimators.parts import Parts

    predictor, clustering, facts = None, None, {}
    if answers is not None:
        from ..estimators.predictors import SOMClassifier, SOMRegressor
        from ..estimators.validation import cross_validated_score

        kind = SOMRegressor if purpose.label is None else SOMClassifier
        predictor = kind(som, method=purpose.method or "smooth")
        facts["cross_validation"] = cross_validated_score(predictor, X, answers)
        som = predictor.set_params(som=FrozenEstimator(som)).fit(X, answers).som_
    if purpose.clusters or purpose.max_size or purpose.min_size:
        from ..estimators.clustering import SOMClustering

        count = "auto" if purpose.clusters in (None, "auto") else int(str(purpose.clusters))
        limits = {"min_size": purpose.min_size, "max_size": purpose.max_size}
        clustering = SOMClustering(count, som=FrozenEstimator(som), **limits).fit(X)
    if predictor is not None and clustering is not None:
        return Parts(som, predictor, clustering), facts
    return predictor or clustering or som, facts


def describe_purpose(parts: Any) -> dict[str, Any]:
    """What a model predicts and its clusters, as `--json` prints them."""
    facts: dict[str, Any] = {"classes": None, "clusters": None}
    if hasattr(parts.predictor_, "classes_"):
        facts["classes"] = parts.predictor_.classes_.tolist()
    if parts.clustering_ is not None:
        facts["clusters"] = (
            parts.clustering_.describe().rename_axis("cluster").reset_index().to_dict("records")
        )
    return facts


def purpose_fields(facts: Mapping[str, Any]) -> Fields:
    """The same for people, with the cross-validated score."""
    fields: Fields = [("Classes", facts["classes"] and joined(list(map(str, facts["classes"])), 12))]
    if check := facts.get("cross_validation"):
        how = f"{check['folds']}-fold cross-validation" if check["folds"] > 1 else "held out of training"
        heading, style = ("Accuracy", ".1%") if check["measure"] == "accuracy" else ("R^2", ".3f")
        fields.append((heading, f"{check['score']:{style}} ({check['rows']:,} rows, {how})"))
    clusters = facts["clusters"] or []
    scale = ", with their averages after the arcsinh" if facts.get("arcsinh") else ""
    fields.append(("Clusters", f"{len(clusters)}{scale}" if clusters else None))
    for cluster in clusters[:_MOST_CLUSTERS_SHOWN]:
        traits = f": {cluster['traits']}" if cluster["traits"] else ""
        fields.append((f"  {cluster['cluster']}", f"{cluster['size']:,} rows{traits}"))
    if len(clusters) > _MOST_CLUSTERS_SHOWN:
        fields.append(("", f"and {len(clusters) - _MOST_CLUSTERS_SHOWN} more; --json lists all"))
    return fields

"""What `train` builds on the map: a classifier, a regressor, clusters."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from .inputs import TrainingData
from .judging import as_labels, count_values, distinct_labels
from .options import flattened
from .terminal import Fields, joined, print_note

_MOST_CLUSTERS_SHOWN = 20
_MOST_NUMBERED_CLASSES = 20  # more are likelier a measurement than codes
_ROWS_TO_VALIDATE_FROM = 20_000
_ERRORS_OF_A_GUESS = 0.95  # a predictor that keeps this share of them has learnt next to nothing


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

    @property
    def has_clusters(self) -> bool:
        return bool(self.clusters) or self.has_size_limits

    @property
    def has_size_limits(self) -> bool:
        return bool(self.max_size or self.min_size)

    def check(self) -> None:
        """Refuse what cannot work, before the table is read."""
        if self.label is not None and self.target is not None:
            raise ValueError("A model predicts one column: give --label (classes) or --target (numbers).")
        if self.method and self.label is None and (self.target is None or self.method == "lvq"):
            raise ValueError(
                f"--method {self.method} needs --label" + " or --target" * (self.method != "lvq") + "."
            )
        count = "auto" if self.clusters is None else self.clusters
        if count != "auto" and not (count.isdecimal() and int(count)):
            raise ValueError(f"--clusters needs a number from 1 up, or auto, not {self.clusters!r}.")
        for option, size in (("--max-size", self.max_size), ("--min-size", self.min_size)):
            if size is not None and size < 1:
                raise ValueError(f"{option} needs a number from 1 up, not {size}.")


Purpose = Annotated[PurposeOptions, flattened("Prediction and clusters", 0)]
NO_PURPOSE = PurposeOptions()


def answer_cells(table: Any, purpose: PurposeOptions) -> dict[str, Any]:
    """The column to predict under its role, from a table or a piece of one."""
    import numpy as np

    if purpose.label is not None:
        return {"label": table.text(table.find(purpose.label))}
    if purpose.target is None:
        return {}
    try:
        return {"target": table.numbers(name := table.find(purpose.target))}
    except ValueError:
        if table.match(purpose.target) and np.isnan(table.parse(name).values).all():
            raise table.error(f"Column {name!r} holds no numbers. To predict classes, use --label.") from None
        raise


def read_answers(data: TrainingData) -> tuple[Any, bool]:
    """The label or the target, or None, and whether it can be learnt. A fault there costs no training."""
    import pandas as pd

    from ..supervised.targets import MAX_CLASSES

    role = next((role for role in ("label", "target") if role in data.aside), None)
    if role is None:
        return None, False
    name, answers = data.metadata[role], data.aside[role]
    if not (n_known := count_values(answers)):
        raise data.top.error(f"Column {name!r} has no values to learn from.")
    if role == "target":
        return answers, True
    classes = distinct_labels(answers := as_labels(answers))
    if classes is None or len(classes) > min(n_known / 2, MAX_CLASSES):
        count = "a great many" if classes is None else f"{len(classes):,}"
        plots = "The report will list them" if classes is None else "Plots will show them"
        print_note(
            f"{name!r} has {count} different values in {n_known:,} rows, too many for classes. "
            f"{plots}, but the model will not predict them. To predict a number, use --target."
        )
        return answers, False
    if len(classes) > _MOST_NUMBERED_CLASSES and pd.notna(pd.to_numeric(classes, errors="coerce")).all():
        print_note(
            f"Each of the {len(classes):,} numbers in {name!r} is a class. To predict a number, use --target."
        )
    return answers, True


def build_on(
    som: Any, X: Any, answers: Any, weights: Any, purpose: PurposeOptions
) -> tuple[Any, dict[str, Any]]:
    """The model to save, made from a fitted map, and the facts about its cross-validation."""
    from sklearn.frozen import FrozenEstimator

    from ..columns.chunked import derived
    from ..estimators.model import Model

    predictor, clustering, facts = None, None, {}
    if answers is not None:
        from ..estimators.predictors import SOMClassifier, SOMRegressor
        from ..workflow.validation import cross_validated_score

        kind = SOMRegressor if purpose.label is None else SOMClassifier
        predictor = kind(som, method=purpose.method or "smooth")
        some = _some_with_answers(X, answers, weights)
        if check := cross_validated_score(predictor, *some):
            check["guessing"] = 0.0 if purpose.label is None else _commonest_share(*some[1:])
        facts["cross_validation"] = check
        if weights is not None:  # or a label that only rows of weight 0 have would be a class
            answers = derived(lambda given, weight: given.where(weight > 0), answers, weights)
        som = predictor.set_params(som=FrozenEstimator(som)).fit(X, answers, weights).som_
    if purpose.has_clusters:
        from ..estimators.clustering import SOMClustering

        count = "auto" if purpose.clusters in (None, "auto") else int(str(purpose.clusters))
        limits = {"min_size": purpose.min_size, "max_size": purpose.max_size}
        clustering = SOMClustering(count, som=FrozenEstimator(som), **limits).fit(X, sample_weight=weights)
    if predictor is not None and clustering is not None:
        return Model(som, predictor, clustering), facts
    return predictor or clustering or som, facts


def _some_with_answers(X: Any, answers: Any, weights: Any) -> tuple[Any, Any, Any]:
    """A frame of rows that count and have an answer, few enough for memory; their answers and weights."""
    import numpy as np

    from ..columns.chunked import counts, derived, nth_rows, part, sampled_places

    def code(some: Any, their_weights: Any) -> Any:
        return np.where(some.isna() | (their_weights == 0), -1, 0)

    usable = derived(code, answers, weights)
    if not (n_usable := counts(usable, 1)[0]):
        raise ValueError("Every row that has an answer to learn from has the weight 0.")
    rows = nth_rows(usable, sampled_places(n_usable, _ROWS_TO_VALIDATE_FROM))
    return part(X, rows), part(answers, rows), part(weights, rows)


def _commonest_share(labels: Any, weights: Any) -> float:
    import numpy as np

    sizes = np.bincount(labels.factorize()[0], weights)
    return float(sizes.max() / sizes.sum())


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
        if "guessing" in check and 1 - check["score"] > _ERRORS_OF_A_GUESS * (1 - check["guessing"]):
            guess = f"the commonest class ({check['guessing']:.1%})" if facts["classes"] else "the mean"
            fields.append(("  Problem", f"That is no better, or hardly, than always predicting {guess}."))
    clusters = facts["clusters"] or []
    scale = ", with their averages after the arcsinh" if facts.get("arcsinh") else ""
    fields.append(("Clusters", f"{len(clusters)}{scale}" if clusters else None))
    for cluster in clusters[:_MOST_CLUSTERS_SHOWN]:
        traits = f": {cluster['traits']}" if cluster["traits"] else ""
        fields.append((f"  {cluster['cluster']}", f"{cluster['size']:,} rows{traits}"))
    if len(clusters) > _MOST_CLUSTERS_SHOWN:
        fields.append(("", f"and {len(clusters) - _MOST_CLUSTERS_SHOWN} more; --json lists all"))
    return fields

"""What the commands that judge a map share: the verdict, tuning, and the columns of true answers."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from .terminal import Fields


def verdict_facts(diagnosis: Any) -> dict[str, Any]:
    """A `Diagnosis` as `--json` prints it."""
    findings = [asdict(finding) for finding in diagnosis.findings]
    return {"good": diagnosis.good, "verdict": diagnosis.verdict, "findings": findings}


def judge_training(som: Any, X: Any, weights: Any = None) -> dict[str, Any]:
    """The counts, errors and verdict of a map on its training rows. It keeps their hits, for drift."""
    from ..metrics import diagnose
    from ..metrics.errors import both_errors
    from ..metrics.shifts import remember_weights

    source = som.rows(X, weights)
    counted = both_errors(som, source)
    hits = (counted if weights is None else both_errors(som, X)).hits.astype(int)
    som.metadata_["hits"] = hits.tolist()
    remember_weights(som, source)
    return {
        "rows": source.n_rows,
        "rows_without_values": source.n_rows - int(hits.sum()),
        "quantization_error": counted.quantization_error,
        "topographic_error": counted.topographic_error,
        **verdict_facts(diagnose(som, source)),
    }


def tuned(som: Any, X: Any, weights: Any = None) -> tuple[Any, dict[str, Any]]:
    """An unfitted copy of `som` with the best shape and radius, and the facts about that choice."""
    from ..metrics import tune

    tuning = tune(som, X, sample_weight=weights)
    return tuning.som, {"tuning": {**tuning.best._asdict(), "candidates": len(tuning.trials)}}


def verdict_fields(facts: Mapping[str, Any]) -> Fields:
    """Whatever of the above is among the facts, for people."""
    fields: Fields = []
    if best := facts.get("tuning"):
        radius = (
            "the automatic radius" if best["radius"] == "auto" else "radius {:g},{:g}".format(*best["radius"])
        )
        choice = "{}x{} with {}".format(*best["shape"], radius)
        fields.append(("Tuned", f"{choice}, the best of {best['candidates']} on held-out rows"))
    fields.append(("Verdict", facts.get("verdict")))
    for finding in facts.get("findings", ()):
        fields += [("  Problem", finding["message"]), ("  Advice", finding["advice"])]
    return fields


def remembered(parts: Any, table: Any, role: str) -> str | None:
    """The table's column that had this role in training, if it has one."""
    from ..estimators.model import parts_of
    from ..tables.matching import paired

    som = parts_of(parts).som_
    if not isinstance(name := som.metadata_.get(role), str):
        return None
    others = set(som.features_.names or ()) - {name}
    return paired(table, [name], [column for column in table.names if column not in others]).get(name)


def label_texts(parts: Any, table: Any, name: str) -> Any:
    """A column as text, for `as_labels`. None of the model's classes is taken for a missing value."""
    return table.text(name, _classes(parts)).rename(name)


def as_labels(texts: Any, parts: Any = None, table: Any = None) -> Any:
    """A column of text with the spellings of each label merged, and those of the model's classes kept."""
    import numpy as np
    import pandas as pd

    from ..columns.chunked import TooManyValuesError, counts, derived, factorized, looked_up
    from ..tables.inference.categories import merge_spellings, respelled

    try:
        codes, distinct = factorized(texts)
    except TooManyValuesError:
        return texts
    commonest_first = np.argsort(-counts(codes, len(distinct)), kind="stable")
    spelled = merge_spellings(pd.Series(distinct[commonest_first], dtype="str"))
    if parts and _classes(parts) and texts.name == remembered(parts, table, "label"):
        spelled = respelled(spelled, _classes(parts))
    places, labels = pd.factorize(spelled, sort=True)
    kind = pd.CategoricalDtype(labels)
    column = derived(
        lambda some: pd.Series(pd.Categorical.from_codes(some, dtype=kind)),
        looked_up(places[np.argsort(commonest_first)], codes),
    )
    column.name = texts.name
    return column


def distinct_labels(labels: Any) -> list[str] | None:
    """The different values of what `as_labels` gave; None where they were too many to count."""
    return labels.dtype.categories.tolist() if hasattr(labels.dtype, "categories") else None


def count_values(column: Any) -> int:
    """The rows that have a value."""
    from ..columns.chunked import total

    return int(total(lambda some: some.count(), column))


def _classes(parts: Any) -> list[str]:
    return [str(label) for label in getattr(parts.predictor_, "classes_", ())]

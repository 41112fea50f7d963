"""What the commands that judge a map share: the verdict, tuning, and the columns of true answers."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from .describing import Fields


def verdict_facts(diagnosis: Any) -> dict[str, Any]:
    """A `Diagnosis` as `--json` prints it."""
    findings = [asdict(finding) for finding in diagnosis.findings]
    return {"good": diagnosis.good, "verdict": diagnosis.verdict, "findings": findings}


def judge_training(som: Any, X: Any) -> dict[str, Any]:
    """The counts, errors and verdict of a map on its training rows. It keeps their hits, for drift."""
    from ..engine.tally import tally
    from ..metrics import diagnose

    source = som.rows(X)
    counted = tally(som.search_, source, som.grid_)
    som.metadata_["hits"] = counted.hits.astype(int).tolist()
    return {
        "rows": source.n_rows,
        "rows_without_values": source.n_rows - int(counted.hits.sum()),
        "quantization_error": counted.quantization_error,
        "topographic_error": counted.topographic_error,
        **verdict_facts(diagnose(som, X)),
    }


def tuned(som: Any, X: Any) -> tuple[Any, dict[str, Any]]:
    """An unfitted copy of `som` with the best shape and radius, and the facts about that choice."""
    from ..metrics import tune

    tuning = tune(som, X)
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
    name = parts.som_.metadata_.get(role)
    return table.match(name) if isinstance(name, str) else None


def labels_in(parts: Any, table: Any, name: str) -> Any:
    """A column as labels, with the spellings of each merged, and those of the model's classes kept."""
    from ..formats.tables.categories import merge_spellings, respelled

    known = [str(label) for label in getattr(parts.predictor_, "classes_", ())]
    labels = merge_spellings(table.text(name, known))
    if not known or name != remembered(parts, table, "label"):
        return labels
    return respelled(labels, known)

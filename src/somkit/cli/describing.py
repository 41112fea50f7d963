"""What the commands say about a model."""

from collections.abc import Mapping
from typing import Any, get_args

from .judging import verdict_fields
from .options import Wrap
from .purposes import describe_purpose, purpose_fields
from .terminal import Fields, joined


def describe_model(model: Any) -> dict[str, Any]:
    """All that `train` and `info` say about a model, as `--json` prints it."""
    from ..estimators.model import parts_of

    parts = parts_of(model)
    return {**_describe_map(parts.som_), **describe_purpose(parts)}


def model_fields(facts: Mapping[str, Any]) -> Fields:
    """The same facts for people."""
    return [*_map_fields(facts), *verdict_fields(facts), *purpose_fields(facts)]


def _describe_map(som: Any) -> dict[str, Any]:
    from ..grid import WRAPS

    names = getattr(som, "feature_names_in_", None)
    names = [f"column {i + 1}" for i in range(som.n_features_in_)] if names is None else list(names)
    rows, columns = som.grid_.shape
    return {
        "shape": [rows, columns],
        "units": rows * columns,
        "topology": som.grid_.topology,
        "wrap": next(name for name in get_args(Wrap) if WRAPS[name] == som.grid_.wrap),
        "metric": som.metric,
        "scale": som.scale or "none",
        "features": names,
        "categories": {names[index]: list(values) for index, values in som.features_.categories.items()},
        "label": som.metadata_.get("label"),
        "target": som.metadata_.get("target"),
        "sample_weight": som.metadata_.get("sample_weight"),
        "arcsinh": som.metadata_.get("arcsinh"),
        "missing": som.metadata_.get("missing", []),
        **som.metadata_.get("training", {}),
    }


def _map_fields(facts: Mapping[str, Any]) -> Fields:
    categories = facts["categories"]
    features = [f"{n} ({len(categories[n])} categories)" if n in categories else n for n in facts["features"]]
    wrap = "" if facts["wrap"] == "none" else f" on a {facts['wrap']}"
    cofactor = f", after arcsinh(value / {facts['arcsinh']:g})" if facts["arcsinh"] else ""
    sample = facts.get("sample_rows")  # only in models of release 0.1.0
    left_out: dict[str, list[str]] = {}
    for name, reason in facts.get("left_out", {}).items():
        if reason not in ("label", "target", "sample_weight"):
            left_out.setdefault(reason, []).append(name)
    reasons = [f"{reason}: {joined(names, 12)}" for reason, names in left_out.items()]
    return [
        ("Rows", rows_text(facts) if "rows" in facts else None),
        ("Sample", sample and f"{sample:,} rows drawn evenly, for predictions, clusters and the report"),
        ("Features", joined(features)),
        ("Label", facts["label"]),
        ("Target", facts["target"]),
        ("Row weights", facts["sample_weight"]),
        *(("" if position else "Left out", reason) for position, reason in enumerate(reasons)),
        ("Missing marks", joined(facts["missing"]) or None),
        ("Map", "{} x {} {} units".format(*facts["shape"], facts["topology"]) + wrap),
        ("Distance", f"{facts['metric']}, scaling: {facts['scale']}{cofactor}"),
        *error_fields(facts),
    ]


def rows_text(facts: Mapping[str, Any]) -> str:
    """The number of rows, and how many of them have no winner."""
    unusable = facts["rows_without_values"]
    return f"{facts['rows']:,}" + (f" ({unusable:,} with no usable value)" if unusable else "")


def error_fields(facts: Mapping[str, Any]) -> Fields:
    """The errors that the facts have, each with its meaning."""
    fields: Fields = []
    if (error := facts.get("quantization_error")) is not None:
        fields.append(("Quantization error", f"{error:.4g} (mean distance from a row to its unit)"))
    if (error := facts.get("topographic_error")) is not None:
        fields.append(("Topographic error", f"{error:.1%} (rows whose two nearest units do not touch)"))
    return fields

"""What the commands say about a model."""

import shlex
from dataclasses import asdict
from typing import TYPE_CHECKING, get_args

from ..workflow.map_options import Wrap
from .clusters import cluster_facts, cluster_fields
from .terminal import Facts, Fields, joined, under

if TYPE_CHECKING:
    from ..columns import Schema
    from ..estimators.model import Model
    from ..estimators.som import SOM

_ERRORS_OF_A_GUESS = 0.9  # a predictor that keeps this share of them has learnt next to nothing


def describe_model(model: Model) -> Facts:
    """All that `train` and `info` say about a model, as `--json` prints it."""
    from ..grid import WRAPS

    som, schema, summary = model.som_, model.schema, model.summary_
    names = schema.names or [f"column {place + 1}" for place in range(schema.n_columns)]
    names, variables = (schema.column_names, schema.gridded.variables) if schema.gridded else (names, {})
    return {
        "shape": list(som.grid_.shape),
        "units": som.grid_.n_units,
        "topology": som.grid_.topology,
        "wrap": next(name for name in get_args(Wrap) if WRAPS[name] == som.grid_.wrap),
        "metric": som.space_.metric if schema.layers else som.metric,
        "scale": som.scale or "none",
        "features": list(variables) or names,
        **({"grids": {name: one.description for name, one in variables.items()}} if variables else {}),
        "categories": {names[place]: list(values) for place, values in schema.categories.items()},
        **{role: schema.roles.get(role) for role in ("label", "target", "sample_weight")},
        "targets": model.regressor and model.regressor.targets_,
        "arcsinh": schema.reading.get("arcsinh"),
        "channels": {names[place]: kind for place, kind in schema.channels.items()},
        "compensation": _compensation(schema),
        "missing": list(schema.missing),
        "layers": {} if variables else _layers(som, names),
        "errors": {names[place]: name for place, name in schema.errors.items()},
        "transforms": _transforms(schema, names),
        "decisions": [
            decision._asdict() | {"column": names[decision.column]} for decision in schema.decisions
        ],
        "left_out": schema.left_out,
        **{name: value for name, value in (asdict(summary) if summary else {}).items() if value is not None},
        "classes": model.classifier and model.classifier.classes_.tolist(),
        **cluster_facts(model.clustering_),
    }


def _layers(som: SOM, names: list[str]) -> dict[str, Facts]:
    return {
        name: vars(layer)
        | {"columns": [names[place] for place in layer.places], "metric": layer.metric or som.metric}
        for name, layer in som.features_.layers.items()
    }


def _compensation(schema: Schema) -> str | None:
    if schema.reading.get("compensated"):
        is_own = schema.compensation in ("auto", "always")
        return (
            "by each file's own spillover matrix" if is_own else "by the given matrix, which the model keeps"
        )
    if "fluorescence" not in schema.channels.values():
        return None
    return "none" if schema.compensation == "none" else "none: it has been done, or the files have no matrix"


def _transforms(schema: Schema, names: list[str]) -> list[Facts]:
    """Those that were asked for."""
    decided = {decision.column for decision in schema.decisions if decision.rule != "code"}
    asked = [transform for transform in schema.transforms if transform.columns[0] not in decided]
    return [{"kind": one.label, "columns": [names[place] for place in one.columns]} for one in asked]


def _decision_fields(decisions: list[Facts]) -> Fields:
    """What the automatic scale did, each with the option that undoes it."""
    from ..columns.schema import Decision

    groups: dict[str, list[str]] = {}
    for decision in decisions:
        groups.setdefault(Decision(**decision).words, []).append(decision["column"])
    lines = []
    for what, names in groups.items():
        undo = shlex.quote(f"{names[0]}=none") + ", and so on" * (len(names) > 1)
        lines += [f"{what}: {joined(names, 12)}", f"  (to undo: --transform {undo})"]
    return under("Adjusted", lines)


def model_fields(facts: Facts) -> Fields:
    """The same facts for people."""
    return [*_map_fields(facts), *verdict_fields(facts), *_purpose_fields(facts)]


def _map_fields(facts: Facts) -> Fields:
    categories = facts["categories"]
    features = [f"{n} ({len(categories[n])} categories)" if n in categories else n for n in facts["features"]]
    features = [f"{name} ({grid})" for name, grid in facts.get("grids", {}).items()] or features
    wrap = "" if facts["wrap"] == "none" else f" on a {facts['wrap']}"
    changes = [f"{change['kind']}: {joined(change['columns'], 12)}" for change in facts["transforms"]]
    changes += ["none: the channels have been transformed"] * ("transformed" in facts["channels"].values())
    scale = "none for the channels" if facts["channels"] and facts["scale"] == "auto" else facts["scale"]
    layers = [
        f"{name} (weight {layer['weight']:g}, {layer['metric']}): {joined(layer['columns'], 3)}"
        for name, layer in facts["layers"].items()
    ]
    sample = facts.get("sample_rows")  # only in models of release 0.1.0
    left_out: dict[str, list[str]] = {}
    for name, reason in facts["left_out"].items():
        if reason not in ("label", "target", "sample_weight"):
            left_out.setdefault(reason, []).append(name)
    reasons = [f"{reason}: {joined(names, 12)}" for reason, names in left_out.items()]
    return [
        ("Rows", rows_text(facts) if "rows" in facts else None),
        ("Sample", sample and f"{sample:,} rows drawn evenly, for predictions, clusters and the report"),
        ("Features", joined(features)),
        *under("Layers", layers),
        ("Label", facts["label"]),
        ("Target", joined(facts["targets"]) if len(facts["targets"] or ()) > 1 else facts["target"]),
        ("Row weights", facts["sample_weight"]),
        *under("Left out", reasons),
        ("Missing marks", joined(facts["missing"]) or None),
        ("Compensation", facts["compensation"]),
        *under("Transforms", changes),
        *_decision_fields(facts["decisions"]),
        ("Map", "{} x {} {} units".format(*facts["shape"], facts["topology"]) + wrap),
        ("Distance", "the root of chi-square" if facts["errors"] else f"{facts['metric']}, scaling: {scale}"),
        *error_fields(facts),
    ]


def rows_text(facts: Facts) -> str:
    """The number of rows, and how many of them have no winner."""
    unusable = facts["rows_without_values"]
    return f"{facts['rows']:,}" + (f" ({unusable:,} with no usable value)" if unusable else "")


def error_fields(facts: Facts) -> Fields:
    """The errors that the facts have, each with its meaning."""
    fields: Fields = []
    if (error := facts.get("quantization_error")) is not None:
        fields.append(("Quantization error", f"{error:.4g} (mean distance from a row to its unit)"))
    if (error := facts.get("topographic_error")) is not None:
        fields.append(("Topographic error", f"{error:.1%} (rows whose two nearest units do not touch)"))
    return fields


def verdict_fields(facts: Facts) -> Fields:
    """The tuning, the verdict and its findings, as far as the facts have them."""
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


def _purpose_fields(facts: Facts) -> Fields:
    """What the model predicts and how well, and its clusters."""
    fields: Fields = [("Classes", facts["classes"] and joined(list(map(str, facts["classes"])), 12))]
    if check := facts.get("cross_validation"):
        how = f"{check['folds']}-fold cross-validation" if check["folds"] > 1 else "held out of training"
        how += ", in blocks of consecutive rows" if check.get("in_blocks") else ""
        heading, style = ("Accuracy", ".1%") if check["measure"] == "accuracy" else ("R^2", ".3f")
        fields.append((heading, f"{check['score']:{style}} ({check['rows']:,} rows, {how})"))
        if "guessing" in check and 1 - check["score"] > _ERRORS_OF_A_GUESS * (1 - check["guessing"]):
            guess = f"the commonest class ({check['guessing']:.1%})" if facts["classes"] else "the mean"
            fields.append(("  Problem", f"That is no better, or hardly, than always predicting {guess}."))
    return fields + cluster_fields(facts)


def report_fields(facts: Facts) -> Fields:
    """What the file holds, for people."""
    listed, n_rows = facts["rows_in_report"], facts["rows"]
    held = f"all {n_rows:,} rows" if listed == n_rows else f"a sample of {listed:,} of the {n_rows:,} rows"
    holds = f"the values of {held} (--no-rows leaves them out)" if listed else "no rows, only averages"
    absent = facts["not_in_report"]
    return [
        ("Report", f"{facts['report']} ({facts['bytes'] / 1e6:.1f} MB)"),
        ("It holds", holds),
        ("Not in it", f"{joined(absent, 12)} (--show adds a column)" if absent else None),
    ]

"""Between the `layers` of a map and the options that say the same as text."""

from collections.abc import Mapping
from typing import Any

from .options import names_of


def as_options(layers: object) -> Mapping[str, object]:
    """The keywords of `somkit.train` for `layers` as `SOM` takes them."""
    from ..columns.schema import Layer  # not at the start, which `--help` waits for

    if not isinstance(layers, Mapping):
        return {"layer": layers}
    options: dict[str, list[str]] = {"layer": [], "layer_weight": [], "layer_metric": [], "pooled": []}
    for name, given in layers.items():
        if (name, given) == ("prefix", None):
            options["layer"].append(name)
            continue
        layer = (
            vars(given)
            if isinstance(given, Layer)
            else given
            if isinstance(given, Mapping)
            else {"columns": given}
        )
        if (columns := layer.get("columns")) is not None:
            options["layer"].append(f"{name}={','.join(names_of(columns))}")
        options["layer_weight"].append(f"{name}={layer.get('weight', 1)}")
        options["layer_metric"] += [f"{name}={layer['metric']}"] if layer.get("metric") else []
        options["pooled"] += [name] if layer.get("pooled") else []
    return options


def layers_from(options: dict[str, Any]) -> dict[str, object] | None:
    """`SOM`'s `layers`, from those of the `options` that describe them, which are removed."""
    texts, pooled = options.pop("layer", ()), options.pop("pooled", ())
    weights, metrics = (_pairs(options.pop(f"layer_{name}", ()), name) for name in ("weight", "metric"))
    layers: dict[str, dict[str, object]] = {}
    for text in [text for text in texts if text != "prefix"]:
        name, equals, columns = text.partition("=")
        if not equals:
            raise ValueError(f"--layer needs a name and columns, such as 'spectrum=nm*', not {text!r}.")
        if name in layers:
            raise ValueError(f"--layer names {name!r} twice. Give its columns with commas.")
        layers[name] = {"columns": columns}
    for name, weight in weights.items():
        try:
            layers.setdefault(name, {})["weight"] = float(weight)
        except ValueError:
            raise ValueError(f"--layer-weight needs a number after {name}=, not {weight!r}.") from None
    for name, metric in metrics.items():
        layers.setdefault(name, {})["metric"] = metric
    for name in pooled:
        layers.setdefault(name, {})["pooled"] = True
    return {"prefix": None, **layers} if "prefix" in texts else {**layers} or None


def _pairs(texts: tuple[str, ...], what: str) -> dict[str, str]:
    if wrong := [text for text in texts if "=" not in text]:
        raise ValueError(f"--layer-{what} needs a layer and its {what} with = between, not {wrong[0]!r}.")
    return dict(text.split("=", 1) for text in texts)

"""What was done to the columns before the map compared them, in words."""

from ..columns.schema import Schema

_TRANSFORMS = {
    "log": "compared by its logarithm",
    "arcsinh": "compressed by arcsinh",
    "sqrt": "compared by its square root",
    "rank": "compared by its rank",
    "tails": "far values drawn in",
    "hellinger": "compared as a share of the row (Hellinger)",
    "clr": "compared as a share of the row (centred log-ratio)",
}
SCALES = {
    "auto": "each column, after any adjustment, divided by its spread",
    "standard": "each column divided by its standard deviation",
    "range": "each column divided by its range",
    None: "unscaled columns",
}


def changes(schema: Schema, private: bool) -> dict[str, list[str]]:
    """The names of the columns that had each change. A private page quotes no code, which may be real."""
    decided = [decision for decision in schema.decisions if decision.rule != "code"]
    automatic = {decision.column for decision in decided}
    each = [(decision.words, decision.column) for decision in decided]
    for transform in schema.transforms:
        words = _TRANSFORMS.get(transform.KIND, transform.KIND)
        each += [(words, place) for place in transform.columns if place not in automatic]
    for place, codes in schema.codes.items():
        words = "a code" if private else " and ".join(f"{code:.10g}" for code in codes)
        each.append((f"{words} read as missing", place))
    found: dict[str, list[str]] = {}
    for words, place in each:
        found.setdefault(words, []).append(schema.column_names[place])
    if censored := [name for name in schema.column_names if name in schema.limits]:
        found["values beyond a limit of detection read as numbers"] = censored
    return found

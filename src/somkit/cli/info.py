"""somkit info"""

from .options import Json, ModelPath
from .terminal import print_fields, print_json
from .train import describe, fields


def info(model: ModelPath, /, *, json: Json = False) -> None:
    """Describe a trained map."""
    from .. import load
    from ..estimators.parts import parts_of

    loaded = load(model)
    facts = {"model": str(model), **describe(loaded)}
    if json:
        print_json({**facts, "parameters": parts_of(loaded).som_.get_params()})
    else:
        print_fields([("Model", model), *fields(facts)])

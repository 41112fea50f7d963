"""somkit info"""

from .describing import describe_model, model_fields
from .inputs import load_map
from .options import Json, ModelPath
from .terminal import print_fields, print_json


def info(model: ModelPath, /, *, json: Json = False) -> None:
    """Describe a trained map."""
    som = load_map(model)
    facts = {"model": str(model), **describe_model(som)}
    if json:
        print_json({**facts, "parameters": som.get_params()})
    else:
        print_fields([("Model", model), *model_fields(facts)])

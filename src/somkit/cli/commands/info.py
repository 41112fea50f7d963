"""somkit info"""

from ..describing import describe_model, model_fields
from ..options import Json, ModelPath
from ..terminal import print_fields, print_json


def info(model: ModelPath, /, *, json: Json = False) -> None:
    """Describe a trained map."""
    from ...estimators.model import Model
    from ...io.models import load

    loaded = Model.of(load(model))
    facts = {"model": str(model), **describe_model(loaded)}
    if json:
        print_json({**facts, "parameters": loaded.som_.get_params()})
    else:
        print_fields([("Model", model), *model_fields(facts)])

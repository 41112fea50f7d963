"""somkit info"""

from ..describing import describe_model, model_fields
from ..options import Json, ModelPath
from ..terminal import print_result


def info(model: ModelPath, /, *, json: Json = False) -> None:
    """Describe a trained map."""
    from ...estimators.model import Model
    from ...io.models import load

    loaded = Model.of(load(model))
    facts = {"model": str(model), **describe_model(loaded)}
    parameters = loaded.som_.get_params()
    print_result(json, {**facts, "parameters": parameters}, [("Model", model), *model_fields(facts)])

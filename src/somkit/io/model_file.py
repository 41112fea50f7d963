"""The model file: safetensors, with one JSON document as its metadata. See docs/model-file.md."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from ..atomic import replacing
from ..estimators.clustering import SOMClustering
from ..estimators.model import Model
from ..estimators.predictors import SOMClassifier, SOMRegressor
from ..estimators.som import SOM
from ..migrations.models import VERSION, upgraded
from ..schedules import Schedule
from ..types import FilePath

type Json = str | float | Sequence[Json] | Mapping[str, Json] | None
Tensors = dict[str, np.ndarray]
Stored = SOM | SOMClassifier | SOMRegressor | SOMClustering | Model

# The classes that the file can hold. A state is JSON values, tuples, numeric arrays and more of these.
KINDS: dict[str, type[Stored]] = {
    cls.__name__: cls for cls in (SOM, SOMClassifier, SOMRegressor, SOMClustering, Model)
}


def write_model(model: object, path: FilePath) -> None:
    """Write a model's state. The same model always gives the same bytes."""
    if not isinstance(model, Stored):
        name = type(model).__name__
        advice = {"PhoneticMap": " Use speech.save.", "BubbleMap": " Save its som_."}.get(name, "")
        raise TypeError(f"save takes a somkit model and then a path, not a {name}.{advice}")
    if isinstance(model, Model) and not (model.predictor_ and model.clustering_):
        model = model.estimator
    tensors: Tensors = {}
    body = _encode(model, "model", tensors)
    document = {"version": VERSION, "sha256": _digest(body, tensors), "model": body}
    # One key only: safetensors writes several in a different order each time.
    content = safetensors.numpy.save(tensors, {"somkit": json.dumps(document)})
    with replacing(path) as draft:
        draft.write_bytes(content)


def read_model(path: FilePath) -> Stored:
    """Read a file of this or an earlier format. A damaged, foreign or newer one raises ValueError."""
    Path(path).open("rb").close()  # the system's own words for a file that is absent or unreadable
    try:
        with safe_open(path, "numpy") as file:
            document = json.loads((file.metadata() or {})["somkit"])
            version = int(document["version"])
            tensors = {name: file.get_tensor(name) for name in list(file.keys())}
    except SafetensorError, KeyError, TypeError, ValueError, AttributeError, OverflowError, RecursionError:
        raise ValueError(f"{path} is not a somkit model, or it is damaged or cut short.") from None
    if version > VERSION:
        raise ValueError(
            f"{path} has model format {version}; this somkit reads up to {VERSION}. Upgrade somkit."
        )
    try:
        if version < 1 or document["sha256"] != _digest(document["model"], tensors):
            raise ValueError("Its checksum is wrong.")
        model = _decode(document["model"], tensors, version)
        if not isinstance(model, Stored):
            raise ValueError("It holds no model.")
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        cause = error if isinstance(error, ValueError) else repr(error)
        raise ValueError(f"{path} is damaged. {cause}") from None
    return model


def _digest(body: Json, tensors: Tensors) -> str:
    digest = hashlib.sha256(json.dumps(body).encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype.name} {list(tensor.shape)}".encode())
        digest.update(tensor.tobytes())
    return digest.hexdigest()


def _encode(value: object, name: str, tensors: Tensors) -> Json:
    """Each JSON object has one key that says what it is, so users' own keys are never taken for a tag."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.ndarray) and value.dtype.kind in "fiub":
        name += "'" * sum(other.rstrip("'") == name for other in tensors)
        tensors[name] = np.array(value, order="C")  # safetensors ignores strides
        return {"tensor": name}
    if isinstance(value, list | tuple | np.ndarray):
        items = [_encode(item, name, tensors) for item in value]
        return {"tuple": items} if isinstance(value, tuple) else items
    if isinstance(value, dict):
        return {
            "dict": [
                [_encode(key, name, tensors), _encode(item, f"{name}.{key}", tensors)]
                for key, item in value.items()
            ]
        }
    for kind, cls in (*KINDS.items(), ("Schedule", Schedule)):
        if isinstance(value, cls):
            state = asdict(value) if isinstance(value, Schedule) else value.to_state()
            return {kind: {key: _encode(item, f"{name}.{key}", tensors) for key, item in state.items()}}
    raise TypeError(f"A model file cannot hold the {type(value).__name__} at {name}.")


def _decode(value: Any, tensors: Tensors, version: int) -> Any:
    if isinstance(value, list):
        return [_decode(item, tensors, version) for item in value]
    if not isinstance(value, dict):
        return value
    ((tag, content),) = value.items()
    if tag == "tensor":
        return tensors[content]
    if tag in ("tuple", "dict"):
        return (tuple if tag == "tuple" else dict)(_decode(content, tensors, version))
    kind, state = upgraded(
        tag, version, {key: _decode(item, tensors, version) for key, item in content.items()}
    )
    return Schedule(**state) if kind == "Schedule" else KINDS[kind].from_state(state)

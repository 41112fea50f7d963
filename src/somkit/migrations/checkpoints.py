"""Checkpoints of release 0.3.0."""

import hashlib
import json
from dataclasses import replace

import numpy as np

from ..columns import Schema
from ..types import Floats
from .models import State

# Raise `COURSE` when the same options come to mean other phases, or another number of epochs in one.
COURSE = 3
COURSE_OF_0_3 = 2
_OLD_DEFAULT_SCALE, _DEFAULT_SCALE = (
    hashlib.sha256(json.dumps(name).encode()).hexdigest() for name in ("standard", "auto")
)


def upgraded(
    old: State, codebook: Floats, now: State, schema: Schema, extent: tuple[Floats, Floats]
) -> tuple[State, Floats]:
    """An old state as the run that is described by `now` would have saved it, and its codebook.

    Its checksum went by that release's blocks. In its place, the units must lie among the rows.
    """
    options = now["options"] | old["options"]
    if (options["scale"], now["options"]["scale"]) == (_OLD_DEFAULT_SCALE, _DEFAULT_SCALE):
        options["scale"] = _DEFAULT_SCALE
    fits = codebook.shape[1:] == extent[0].shape
    if fits:
        decided = {decision.column for decision in schema.decisions if decision.rule != "code"}
        chosen = tuple(transform for transform in schema.transforms if transform.columns[0] in decided)
        codebook = replace(schema, transforms=chosen).transformed(codebook)  # it had only those asked for
        reach = extent[1] - extent[0] + 1e-9 * np.abs(extent).max(axis=0)
        fits = bool(((codebook >= extent[0] - reach) & (codebook <= extent[1] + reach)).all())
    return old | {"course": COURSE, "options": options, "data": now["data"] if fits else None}, codebook

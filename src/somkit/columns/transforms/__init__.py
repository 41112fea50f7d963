"""Invertible changes to numeric columns, made before they are scaled. A missing cell stays missing."""

from ...types import State
from .arcsinh import LARGEST_TRANSFORMED, Arcsinh, Logicle, NoiseArcsinh
from .base import Transform, Values, stretched
from .cells import Log, Presence, Rank, SquareRoot, Tails
from .compositions import CentredLogRatio, Hellinger

__all__ = ["LARGEST_TRANSFORMED", "Values", "stretched"]  # beside those that are used below

KINDS: dict[str, type[Transform]] = {
    kind.KIND: kind
    for kind in (
        Log,
        Arcsinh,
        NoiseArcsinh,
        Logicle,
        SquareRoot,
        Rank,
        Hellinger,
        CentredLogRatio,
        Tails,
        Presence,
    )
}


def transform_from_state(state: State) -> Transform:
    """The transform whose `to_state` this is."""
    return KINDS[state["kind"]](**{name: value for name, value in state.items() if name != "kind"})

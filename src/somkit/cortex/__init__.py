"""The biological model behind the map: neurons, their lateral synapses, and the bubble that they form."""

from .bubble_map import BubbleMap
from .lateral import LateralSynapses, mexican_hat
from .sheet import Neuron, Recording, Sheet
from .synapses import adapt, input_current

__all__ = [
    "BubbleMap",
    "LateralSynapses",
    "Neuron",
    "Recording",
    "Sheet",
    "adapt",
    "input_current",
    "mexican_hat",
]

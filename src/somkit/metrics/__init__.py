"""How well a map fits rows, and what it looks like. All use the map's own metric, scaling and grid."""

from .cells import hits, u_matrix
from .diagnosis import Diagnosis, Finding, diagnose
from .errors import quantization_error, topographic_error

__all__ = ["Diagnosis", "Finding", "diagnose", "hits", "quantization_error", "topographic_error", "u_matrix"]

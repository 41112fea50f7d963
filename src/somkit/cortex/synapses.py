"""The synapses from the inputs to the neurons: what they pass on, and how they learn and forget."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import exprel

from ..types import Floats
from .checks import finite, number


def input_current(synapses: ArrayLike, inputs: ArrayLike) -> Floats:
    """I_j, the sum of mu_ji xi_i, for `synapses` mu of shape (..., n_inputs) and `inputs` xi."""
    return np.dot(finite("synapses", synapses), finite("inputs", inputs))


def adapt(
    synapses: ArrayLike,
    inputs: ArrayLike,
    activity: ArrayLike,
    rate: float,
    *,
    forgetting: float | Callable[[Floats], ArrayLike] | None = None,
) -> Floats:
    """The synapses after one time unit of d mu/dt = alpha eta xi - beta(eta) mu, solved exactly.

    Parameters
    ----------
    synapses : mu, shape (..., n_inputs)
    inputs : xi, shape (n_inputs,)
    activity : eta, one for each neuron
    rate : alpha
    forgetting : None, a number b, or the function beta
        A number means beta = b eta. None means b = alpha, which gives Kohonen's step where eta = 1.
    """
    mu, xi, eta = finite("synapses", synapses), finite("inputs", inputs), finite("activity", activity)
    if xi.size != (mu.shape[-1] if mu.ndim else 1) or eta.size * xi.size != mu.size:
        raise ValueError(
            f"Synapses of shape {mu.shape} do not join {xi.size} inputs to {eta.size} neurons. "
            "They need a row for each neuron and a column for each input."
        )
    alpha, eta = number("rate", rate), eta.reshape(-1, 1)
    if callable(forgetting):
        beta = finite("forgetting", forgetting(eta))
    else:
        beta = eta * (alpha if forgetting is None else number("forgetting", forgetting))
    rows = mu.reshape(len(eta), -1)
    return (rows + (alpha * eta * xi.ravel() - beta * rows) * exprel(-beta)).reshape(mu.shape)

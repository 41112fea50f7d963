"""Names for the kinds of value that pass between modules."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Rows = NDArray[np.floating]  # float32 or float64, as the user gave them
Indices = NDArray[np.intp]
Units = NDArray[np.intp]  # numbers of units of a map
Mask = NDArray[np.bool_]

Seed = int | np.random.Generator | np.random.RandomState | None  # what `random_state` takes
Numbers = NDArray[np.number | np.bool_]  # of any width, as a file or a user has them

type FilePath = str | os.PathLike[str]
type Paths = FilePath | Sequence[FilePath]  # a file, a folder, a glob, or a list of these

State = dict[str, Any]  # what a model file holds of an object: JSON values, tuples and arrays, by name

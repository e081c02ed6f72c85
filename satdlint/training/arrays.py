"""Type aliases for the arrays used in training."""

from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]

Sections = dict[str, "array[Any] | Sequence[str]"]
"""A model file's sections by name, as `pack_model` takes them."""

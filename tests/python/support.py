"""What the suites share."""

from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

import halotile as ht
from halotile import _core

Pixels: TypeAlias = NDArray[Any]

ROOT = Path(__file__).parents[2]
DTYPES = ["uint8", "uint16", "int16", "float32"]
EXAMPLES = [(each.name, example) for each in _core.filters() for example in each.examples]

# It mixes channels, changes the type and is not symmetric, so that a wrong axis or direction shows.
LOPSIDED = ht.Pipeline(ht.Bilateral(1, range=80), ht.Correlate([[1, 2, 0], [0, -3, 5]], type="f32"))


def noise(*shape: int, dtype: DTypeLike = np.uint8, seed: int = 0) -> Pixels:
    random = np.random.default_rng(seed)
    if np.dtype(dtype).kind == "f":
        return (random.random(shape) * 255).astype(dtype)
    limits = np.iinfo(np.dtype(dtype).name)
    return random.integers(limits.min, limits.max, shape, dtype=limits.dtype, endpoint=True)


def assert_same(actual: Pixels, expected: Pixels) -> None:
    """To the last bit."""
    __tracebackhide__ = True
    np.testing.assert_array_equal(actual, expected, strict=True)
    assert actual.tobytes() == expected.tobytes()

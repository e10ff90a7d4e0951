"""Run and type-checked against an installed package: as_a_user.py PICTURE BLURRED_BY_THE_COMMAND"""

import sys
from typing import TYPE_CHECKING, Any, assert_type

import numpy as np
from numpy.typing import NDArray

import halotile
from halotile.testing import assert_matches_golden

assert "site-packages" in halotile.__file__

image = halotile.read(sys.argv[1])
alpha = image.shape[-1] in (2, 4)
soft = halotile.gaussian(image, sigma=2, alpha=alpha)
assert_type(soft, NDArray[Any])
assert_matches_golden(halotile.Pipeline(halotile.Median(3))(soft, alpha=alpha), sys.argv[2])

if TYPE_CHECKING:
    halotile.correlate(image, np.eye(3), type=np.float32, border=("constant", 9))
    # Under --strict, each of these fails unless mypy sees the mistake.
    halotile.gaussian(image, sigma=2, border="mirror")  # type: ignore[arg-type]
    halotile.Median(size=2.5)  # type: ignore[arg-type]
    halotile.bilateral(image, 2)  # type: ignore[call-arg]

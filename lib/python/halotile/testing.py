"""Assertions on images of any kind and device, for pytest.

A failure gives the figures, and saves the actual and difference pictures. The environment may hold:

    HALOTILE_UPDATE_GOLDEN=1   Golden files that are missing or do not match are written.
    HALOTILE_GOLDEN_DIR        Where relative golden paths start; the working folder unless given.
    HALOTILE_FAILURE_DIR       Where failures are saved; halotile-failures/ unless given.
"""

import os
from collections.abc import Sequence
from typing import TypedDict, Unpack

from . import _core
from ._arrays import Array, Order, images_of

__all__ = ["Tolerance", "assert_image_near", "assert_matches_golden"]

__tracebackhide__ = True


class Tolerance(TypedDict, total=False):
    """What may differ. By default, nothing; every rule that is given must hold."""

    levels: float
    """A pixel differs if a sample of it is further off than this."""
    max_differing: int
    max_differing_percent: float
    min_psnr: float
    min_ssim: float
    data_range: float
    """The peak of PSNR and SSIM."""
    ignore: Sequence[tuple[int, int, int, int]]
    """Rectangles, as (x, y, width, height), that are not compared."""


def assert_matches_golden(
    image: Array,
    golden: str | os.PathLike[str],
    *,
    masks: Sequence[Array] = (),
    layout: str | None = None,
    order: Order = "rgb",
    **tolerance: Unpack[Tolerance],
) -> None:
    """Compares with a PNG, TIFF or NPY file; a missing one fails.

    A pixel is not compared where one of `masks` is neither black nor transparent.
    """
    _assert_matches(images_of(image, layout, order), golden, masks, tolerance)


def assert_image_near(
    image: Array,
    expected: Array,
    *,
    masks: Sequence[Array] = (),
    layout: str | None = None,
    order: Order = "rgb",
    **tolerance: Unpack[Tolerance],
) -> None:
    """The same with another array, which has the same layout and order but may be of another kind."""
    _assert_matches(images_of(image, layout, order), images_of(expected, layout, order), masks, tolerance)


def _assert_matches(
    image: _core.Images,
    expected: str | os.PathLike[str] | _core.Images,
    masks: Sequence[Array],
    tolerance: Tolerance,
) -> None:
    # As in "tests/test_edges.py::test_sobel (call)".
    test = os.environ.get("PYTEST_CURRENT_TEST", "image").rsplit(" (", 1)[0].replace(".py::", ".")
    hidden = [images_of(mask, None) for mask in masks]
    report = _core.mismatch(image, expected, _core.Tolerance(**tolerance), hidden, test)
    if report is not None:
        raise AssertionError(report)

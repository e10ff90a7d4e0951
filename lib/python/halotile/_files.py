"""Image files."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import Array, Order, images_of


def read(path: str | os.PathLike[str], *, max_pixels: int = _core.MAX_PIXELS) -> NDArray[Any]:
    """Decodes a file and turns it upright: HW if it is grey, else HWC in RGB order, with any alpha last.

    Raises FileError if it is missing, damaged or holds several images.
    """
    frame = _core.read(path, max_pixels)
    batch = frame.batch
    image = np.empty(batch.shape, batch.type.name)
    frame.copy_to(images_of(image, batch.layout))
    return image


def write(
    path: str | os.PathLike[str],
    image: Array,
    *,
    quality: int | None = None,
    layout: str | None = None,
    order: Order = "rgb",
) -> None:
    """Writes one image, from any device, in the format of the path's extension.

    A failure leaves the old file whole. `quality`, from 1 to 100, is a JPEG's, and makes a WebP lossy.
    """
    _core.write(path, images_of(image, layout, order), quality)

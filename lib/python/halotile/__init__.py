"""Image filters at the speed of a memory copy, with OpenCV's results and the same bytes on CPU and GPU.

Each step is a function, and a class for pipelines:

    soft = halotile.gaussian(image, sigma=2)
    edges = halotile.Pipeline(halotile.Gray(), halotile.Gaussian(1.4), halotile.Gradient("sobel"))(image)

Images are NumPy, PyTorch, CuPy or JAX arrays, and results come back as the same kind.
"""

from . import _core
from ._core import gpus as gpus
from ._errors import *
from ._files import read as read
from ._files import write as write
from ._pipeline import Halo as Halo
from ._pipeline import Pipeline as Pipeline
from ._step import Step as Step
from ._steps import *

__version__: str = _core.version

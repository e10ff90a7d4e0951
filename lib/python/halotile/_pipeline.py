"""Running steps on arrays."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._arrays import Array, Order, images_of, library_of, sample_type
from ._step import Step

ArrayT = TypeVar("ArrayT", bound=Array)


class Halo(NamedTuple):
    """How many pixels from an output pixel the input is read."""

    left: int
    top: int
    right: int
    bottom: int


def batch_of(shape: Sequence[int], dtype: DTypeLike, layout: str | None) -> _core.Batch:
    return _core.Batch(shape, sample_type(np.dtype(dtype)), layout)


class Pipeline:
    """Steps that run from left to right; with `linear`, in linear light.

    It is immutable and can be pickled. Any number of threads and streams may run it at once.
    """

    __slots__ = ("__weakref__", "_core", "_linear", "_steps")

    def __init__(self, *steps: Step, linear: bool = False) -> None:
        for step in steps:
            if not isinstance(step, Step):
                raise TypeError(f"expected steps such as halotile.Gaussian(sigma=2), but got {step!r}")
        self._steps = steps
        self._linear = bool(linear)
        self._core = _core.Pipeline([step._held for step in steps], self._linear)

    @property
    def steps(self) -> tuple[Step, ...]:
        return self._steps

    @property
    def linear(self) -> bool:
        return self._linear

    def __call__(
        self,
        image: ArrayT,
        *,
        out: ArrayT | None = None,
        layout: str | None = None,
        device: str = "auto",
        threads: int = 0,
        alpha: bool = False,
        order: Order = "rgb",
    ) -> ArrayT:
        """Filters an image or a batch, into an array of the same kind on the same device.

        PyTorch's and CuPy's GPU arrays are filtered on the current stream, without waiting.

        Args:
            image: Of uint8, uint16, int16 or float32, with 1 to 4 channels and any strides.
            out: Takes the result, and is returned. It may be `image`, or overlap it.
            layout: A letter for each axis: H, W, perhaps C, and N for any other. Unless it is given, the
                last axes are HWC if C is at most 4, and otherwise CHW; two axes are HW.
            device: "auto", "cpu", "cuda" or "cuda:N". "auto" takes the GPU for an array that is there, or
                whose work repays the trip.
            threads: The most that the CPU uses; 0 means every core.
            alpha: The last of 2 or 4 channels is opacity, and weighs the colours.
            order: Whether red or blue is the first channel.
        """
        library = library_of(image)
        images = library.images(image, layout, order, alpha)
        batch = self._core.result_of(images)
        result: ArrayT
        if out is None:
            result = library.empty(batch, image, images)
            self._core.run(images, images.target(library.lend(result), batch), device, threads)
            result = library.deliver(result, image, images)
            return result

        if library_of(out) is not library:
            raise TypeError(f"out must be an array of {library.module.__name__}, as the image is")
        sample_type(out.dtype)
        target = images.target(library.lend_for_writing(out), batch)
        if images.clashes_with(target):
            result = self(image, layout=layout, device=device, threads=threads, alpha=alpha, order=order)
            return Pipeline()(result, out=out, layout=batch.layout, device=device, threads=threads)
        self._core.run(images, target, device, threads)
        return out

    def output_of(
        self, shape: Sequence[int], dtype: DTypeLike, *, layout: str | None = None, alpha: bool = False
    ) -> tuple[tuple[int, ...], np.dtype[Any]]:
        """The shape and dtype of the result for such an array."""
        batch = self._core.output_of(batch_of(shape, dtype, layout), alpha)
        return tuple(batch.shape), np.dtype(batch.type.name)

    def halo(self, shape: Sequence[int], dtype: DTypeLike, *, layout: str | None = None) -> Halo:
        """How far it reads in such an array: across the whole image, if a step needs that."""
        return Halo(*self._core.halo(batch_of(shape, dtype, layout)))

    def explain(
        self,
        image: Array,
        *,
        layout: str | None = None,
        device: str = "auto",
        threads: int = 0,
        alpha: bool = False,
        order: Order = "rgb",
    ) -> str:
        """What a call would do: the device, and each step's coefficients, kernel and route."""
        return self._core.explain(images_of(image, layout, order, alpha), device, threads)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pipeline) and (self._steps, self._linear) == (other._steps, other._linear)

    def __hash__(self) -> int:
        return hash((self._steps, self._linear))

    def __repr__(self) -> str:
        return f"Pipeline({', '.join([*map(repr, self._steps), *['linear=True'] * self._linear])})"

    def __reduce__(self) -> tuple[object, ...]:
        return _unpickle, (self._steps, self._linear)


_UNPICKLED: WeakValueDictionary[tuple[tuple[Step, ...], bool], Pipeline] = WeakValueDictionary()


def _unpickle(steps: tuple[Step, ...], linear: bool) -> Pipeline:
    """A worker gets a pickle with every task. Copies would each plan anew, and each keep scratch memory."""
    return _UNPICKLED.setdefault((steps, linear), Pipeline(*steps, linear=linear))

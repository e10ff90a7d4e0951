"""What differs between array libraries: lending memory, the current stream, and making a result."""

import functools
import sys
from abc import ABC, abstractmethod
from typing import Any, Literal, Protocol, TypeAlias

import numpy as np

from . import _core
from ._errors import InvalidArgument

Order: TypeAlias = Literal["rgb", "bgr"]


class Array(Protocol):
    """An array of NumPy, PyTorch, CuPy, JAX or another library of the array API standard."""

    @property
    def dtype(self) -> Any: ...

    @property
    def shape(self) -> Any: ...


@functools.lru_cache(typed=True)
def sample_type(dtype: object) -> _core.Type:
    """From any library's dtype. Raises TypeError."""
    name = str(dtype).rpartition(".")[2]
    if name not in _core.Type.__members__:
        *others, last = _core.Type.__members__
        raise TypeError(f"the dtype is {dtype}, but must be {', '.join(others)} or {last}. Convert it first.")
    return _core.Type[name]


class Library(ABC):
    def __init__(self, module: Any) -> None:
        self.module = module
        self.dtypes = {each: getattr(module, each.name) for each in _core.Type}

    def images(
        self, array: Any, layout: str | None, order: Order = "rgb", alpha: bool = False
    ) -> _core.Images:
        sample_type(array.dtype)
        return _core.Images(self.lend(array), self.stream(array), layout, order, alpha)

    @abstractmethod
    def lend(self, array: Any) -> object:
        """A buffer or a DLPack capsule, whose samples are ready in the order of `stream(array)`."""

    def lend_for_writing(self, array: Any) -> object:
        return self.lend(array)

    def stream(self, array: Any) -> int:
        """A cudaStream_t."""
        return 0

    @abstractmethod
    def empty(self, batch: _core.Batch, like: Any, images: _core.Images) -> Any:
        """Room for a result, on the device of `like`, which holds `images`."""

    def deliver(self, result: Any, like: Any, images: _core.Images) -> Any:
        """What the caller gets, once the work that fills `empty`'s array has been queued."""
        return result


class NumPy(Library):
    def lend(self, array: Any) -> object:
        return array

    def empty(self, batch: _core.Batch, like: Any, images: _core.Images) -> Any:
        return np.empty(batch.shape, self.dtypes[batch.type])


class Torch(Library):
    """Work is queued on the current stream, as PyTorch's own is, so its allocator needs no telling."""

    def lend(self, array: Any) -> object:
        if array.requires_grad and self.module.is_grad_enabled():
            raise InvalidArgument("the tensor requires a gradient, which halotile cannot give. Use detach().")
        # Unlike __dlpack__, this takes a tensor on a GPU that is not the current one.
        return self.module.to_dlpack(array)

    def lend_for_writing(self, array: Any) -> object:
        capsule = self.lend(array)
        self.module.autograd.graph.increment_version(array)
        return capsule

    def stream(self, array: Any) -> int:
        # What Triton calls; torch.cuda.current_stream builds a Python object each time.
        return self.module._C._cuda_getCurrentRawStream(array.get_device()) if array.is_cuda else 0

    def empty(self, batch: _core.Batch, like: Any, images: _core.Images) -> Any:
        return like.new_empty(batch.shape, dtype=self.dtypes[batch.type])


class CuPy(Library):
    """Work is queued on the current stream, as CuPy's own is."""

    def lend(self, array: Any) -> object:
        return array.__dlpack__(stream=-1)  # No other stream need wait.

    def stream(self, array: Any) -> int:
        return int(self.module.cuda.get_current_stream(array.data.device_id).ptr)

    def empty(self, batch: _core.Batch, like: Any, images: _core.Images) -> Any:
        with like.device:
            return self.module.empty(batch.shape, self.dtypes[batch.type])


class ArrayApi(Library):
    """For JAX and others, whose arrays may be immutable and which show no current stream.

    The work goes to the default stream, which __dlpack__ orders after the array's producer. The result is
    written to our own memory, and handed over when it is complete.
    """

    def lend(self, array: Any) -> object:
        return array.__dlpack__(max_version=(1, 0))

    def lend_for_writing(self, array: Any) -> object:
        raise TypeError(
            f"out cannot be an array of {self.module.__name__}. Take the result that is returned."
        )

    def empty(self, batch: _core.Batch, like: Any, images: _core.Images) -> Any:
        return _core.allocate(batch, images)

    def deliver(self, result: Any, like: Any, images: _core.Images) -> Any:
        images.wait()
        return self.module.from_dlpack(result, device=like.device)


_LIBRARIES: dict[type, Library] = {}


def library_of(array: object) -> Library:
    """The same object for all arrays of one library. Raises TypeError."""
    library = _LIBRARIES.get(type(array))
    if library is None:
        library = _LIBRARIES[type(array)] = _identify(array)
    return library


def _identify(array: Any) -> Library:
    if isinstance(array, np.ndarray) and hasattr(array, "mask"):
        raise TypeError("a filter would not heed the array's mask. Pass its filled() or its data.")
    # A library that has not been imported has made no array.
    for kind, name, base in (
        (NumPy, "numpy", "ndarray"),
        (Torch, "torch", "Tensor"),
        (CuPy, "cupy", "ndarray"),
    ):
        module = sys.modules.get(name)
        if module is not None and isinstance(array, getattr(module, base)):
            return _library(kind, module)
    if hasattr(array, "__dlpack__") and hasattr(array, "__array_namespace__"):
        return _library(ArrayApi, array.__array_namespace__())
    name = f"{type(array).__module__}.{type(array).__qualname__}".removeprefix("builtins.")
    way = "halotile.dask.apply" if hasattr(array, "chunks") else "numpy.asarray"
    raise TypeError(f"expected an array of NumPy, PyTorch, CuPy or JAX, but got a {name}. Try {way}.")


@functools.cache
def _library(kind: type[Library], module: object) -> Library:
    return kind(module)


def images_of(array: Array, layout: str | None, order: Order = "rgb", alpha: bool = False) -> _core.Images:
    return library_of(array).images(array, layout, order, alpha)

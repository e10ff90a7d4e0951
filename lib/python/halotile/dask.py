"""Pipelines on Dask arrays, chunk by chunk, with the bytes of the whole image filtered at once.

A chunk and its overlap are filtered as an image of their own, and the overlap's results are thrown away.
That window ends where the image does, so each step applies its own border there, whatever it is.
"""

import functools
from dataclasses import dataclass
from typing import Any

import dask.array as da
import numpy as np
from dask.array.overlap import ensure_minimum_chunksize

from . import _core
from ._arrays import Order
from ._errors import InvalidArgument
from ._pipeline import Pipeline, batch_of

__all__ = ["apply"]


@dataclass(frozen=True)
class _Division:
    """How the chunks along H or W become windows."""

    axis: int
    chunks: tuple[int, ...]
    depth: int
    """Of the overlap on each side."""
    period: int
    """A position in a window equals its position in the image modulo this, so that floats round alike."""
    wraps: bool
    """The first and the last chunk overlap each other."""

    def cut(self, block: Any, start: int | None, stop: int | None) -> Any:
        return block[(slice(None),) * self.axis + (slice(start, stop),)]

    def window(self, block: Any, index: int) -> tuple[Any, int]:
        """The window for an overlapped block, and where the chunk starts in it."""
        depth, first, last = self.depth, index == 0, index == len(self.chunks) - 1
        start = sum(self.chunks[:index])
        if not (self.wraps and (first or last)):
            skipped = 0 if first else (depth - start) % self.period
            return self.cut(block, skipped, None), 0 if first else depth - skipped

        # The image with its middle cut out. The seam lies too far from the chunk to matter.
        edge = depth if first else block.shape[self.axis] - depth
        head, tail = self.cut(block, edge, None), self.cut(block, None, edge)
        filler = (sum(self.chunks) - block.shape[self.axis]) % self.period
        window = np.concatenate([head, self.cut(block, None, filler), tail], self.axis)
        return window, 0 if first else 2 * depth + filler


def _filter_block(
    pipeline: Pipeline,
    divisions: tuple[_Division, ...],
    options: dict[str, Any],
    block: Any,
    block_id: tuple[int, ...],
) -> Any:
    starts = []
    for division in divisions:
        block, start = division.window(block, block_id[division.axis])
        starts.append(start)
    result = pipeline(block, **options)
    for division, start in zip(divisions, starts, strict=True):
        result = division.cut(result, start, start + division.chunks[block_id[division.axis]])
    return result


def _reach(pipeline: Pipeline, batch: _core.Batch) -> dict[str, int]:
    """Along H and W. A mirror turns a step's longer reach to its other side, so each counts both ways."""
    reach = {"H": 0, "W": 0}
    for step in pipeline.steps:
        alone = Pipeline(step, linear=pipeline.linear)._core
        left, top, right, bottom = alone.halo(batch)
        reach["H"] += max(top, bottom)
        reach["W"] += max(left, right)
        batch = alone.output_of(batch, False)
    return reach


def _divide(pipeline: Pipeline, batch: _core.Batch, chunks: list[tuple[int, ...]]) -> tuple[_Division, ...]:
    """Along the axes that need an overlap. It joins chunks that are smaller than that."""
    divided = [axis for axis, letter in enumerate(batch.layout) if letter in "HW" and len(chunks[axis]) > 1]
    if not divided:
        return ()
    if (index := pipeline._core.whole_image_step(batch)) is not None:
        raise InvalidArgument(
            f"step {index + 1} ({pipeline.steps[index].name}) needs the whole image, so it cannot run chunk "
            "by chunk. Leave it out, or rechunk so that each image lies in one chunk."
        )
    reach = _reach(pipeline, batch)
    divisions = []
    for axis in divided:
        letter = batch.layout[axis]
        period = _core.ROW_GROUP if letter == "H" and reach[letter] > 0 else 1
        depth = reach[letter] + period - 1
        joined = ensure_minimum_chunksize(min(max(depth, 1), batch.shape[axis]), chunks[axis])
        whole = len(joined) == 1
        wraps = pipeline._core.wraps() and depth > 0 and not whole
        divisions.append(_Division(axis, tuple(joined), 0 if whole else depth, period, wraps))
    return tuple(divisions)


def apply(
    pipeline: Pipeline,
    array: da.Array,
    *,
    layout: str | None = None,
    device: str = "auto",
    threads: int = 1,
    alpha: bool = False,
    order: Order = "rgb",
) -> da.Array:
    """A lazy `pipeline(array)`. The result has the array's chunks, but all its channels in one.

    The options are those of calling a pipeline. `threads` is for each chunk, as Dask runs many at once.
    Raises InvalidArgument if the images are divided and a step needs them whole.
    """
    if not isinstance(pipeline, Pipeline) or not isinstance(array, da.Array):
        got = f"{type(pipeline).__name__} and {type(array).__name__}"
        raise TypeError(f"expected a Pipeline and a Dask array, but got {got}")
    if np.isnan(array.size):
        raise InvalidArgument("the array's chunk sizes are unknown. Call compute_chunk_sizes() first.")
    # Only a chunk need be within the limit.
    shape = [min(length, _core.MAX_SIDE) for length in array.shape]
    given = batch_of(shape, array.dtype, layout)
    # With its layout named, a block keeps all its axes.
    batch = batch_of(shape, array.dtype, given.layout)
    result = pipeline._core.output_of(batch, alpha)

    def chunks_of(each: _core.Batch) -> list[tuple[int, ...]]:
        return [
            chunks if letter == "N" or (letter != "C" and len(chunks) > 1) else (length,)
            for letter, length, chunks in zip(each.layout, each.shape, array.chunks, strict=True)
        ]

    inputs, outputs = chunks_of(batch), chunks_of(result)
    divisions = _divide(pipeline, batch, inputs)
    for division in divisions:
        inputs[division.axis] = outputs[division.axis] = division.chunks

    options = {"layout": batch.layout, "device": device, "threads": threads, "alpha": alpha, "order": order}
    dtype = np.dtype(result.type.name)
    filtered: da.Array = da.map_overlap(
        functools.partial(_filter_block, pipeline, divisions, options),
        array.rechunk(tuple(inputs)),
        depth={each.axis: each.depth for each in divisions},
        boundary={each.axis: "periodic" for each in divisions if each.wraps},
        trim=False,
        allow_rechunk=False,
        chunks=tuple(outputs),
        dtype=dtype,
        meta=array._meta.astype(dtype),
    ).rechunk(tuple(chunks_of(result)))
    loses_channels = pipeline._core.output_of(given, alpha).layout != batch.layout
    return filtered[..., 0] if loses_channels else filtered

"""Keeps the pipelines of the steps' functions, so that a repeated call plans nothing."""

import functools
from collections.abc import Hashable
from typing import Any

import numpy as np

from ._kinds import keyword_of
from ._pipeline import Pipeline
from ._step import Step

_MOST_PIPELINES = 16  # Each may hold scratch memory, and a slot of the GPU's constant memory.
_MOST_ARRAY_BYTES = 1 << 20
_IMMUTABLE = frozenset({type(None), bool, int, float, str, type, *np.ScalarType} - {memoryview, np.void})


class _NoKey(Exception):
    """A value may change unseen, or is too large to compare."""


def _key_of(value: Any) -> Hashable:
    kind = type(value)
    if kind is tuple or kind is list:
        return tuple(value) if _IMMUTABLE.issuperset(map(type, value)) else tuple(map(_key_of, value))
    if kind is np.ndarray and value.nbytes <= _MOST_ARRAY_BYTES and not value.dtype.hasobject:
        return value.dtype, value.shape, value.tobytes()
    if kind in _IMMUTABLE or isinstance(value, np.dtype):
        hashable: Hashable = value
        return hashable
    raise _NoKey


@functools.lru_cache(_MOST_PIPELINES)
def _slot(name: str, linear: bool, key: Hashable) -> list[Pipeline]:
    return []


def _may_name_file(step: Step, values: dict[str, object]) -> bool:
    return any(
        each.takes_file and isinstance(value := values[keyword_of(each)], str) and value not in each.choices
        for each in step._held.filter.parameters
    )


def pipeline_of(kind: type[Step], linear: bool, /, **values: object) -> Pipeline:
    try:
        slot = _slot(kind.name, linear, _key_of(tuple(values.values())))
    except _NoKey:
        slot = []
    if slot:
        return slot[0]
    step = kind(**values)
    pipeline = Pipeline(step, linear=linear)
    if not _may_name_file(step, values):
        slot.append(pipeline)
    return pipeline

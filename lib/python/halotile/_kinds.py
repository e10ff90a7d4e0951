"""The kinds of value that parameters take: their annotations, and their ways into a step and out again."""

import numbers
import operator
import os
import re
import reprlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._arrays import images_of, sample_type
from ._errors import InvalidArgument

_SHORT_TYPES = dict(zip(_core.Type, ("u8", "u16", "s16", "f32"), strict=True))


class Kind(NamedTuple):
    annotation: str
    in_words: str
    store: Callable[[_core.Step, str, Any], None]
    """Takes anything but text. Raises TypeError or ValueError for a value of another kind."""
    load: Callable[[str], object]
    """From the registry's text, which keeps every bit of a number."""


def _number_text(value: Any) -> str:
    if isinstance(value, numbers.Integral):
        return str(operator.index(value))
    return repr(float(value))


def _store_flag(step: _core.Step, name: str, value: Any) -> None:
    if value not in (True, False):
        raise TypeError
    if value:
        step.set_text(name, "")


def _store_number(step: _core.Step, name: str, value: Any) -> None:
    step.set_text(name, _number_text(value))


def _store_pair(step: _core.Step, name: str, value: Any) -> None:
    first, second = value
    step.set_text(name, f"{_number_text(first)}x{_number_text(second)}")


def _store_size(step: _core.Step, name: str, value: Any) -> None:
    (_store_pair if np.ndim(value) else _store_number)(step, name, value)


def _store_type(step: _core.Step, name: str, value: Any) -> None:
    step.set_text(name, _SHORT_TYPES[sample_type(np.dtype(value) if isinstance(value, type) else value)])


def _store_border(step: _core.Step, name: str, value: Any) -> None:
    mode, level = value
    step.set_text(name, f"{mode}:{_number_text(level)}")


def _store_extent(step: _core.Step, name: str, value: Any) -> None:
    width, height = ("" if side is None else _number_text(side) for side in value)
    step.set_text(name, f"{width}x{height}")


def _store_area(step: _core.Step, name: str, value: Any) -> None:
    x, y, width, height = map(operator.index, value)
    step.set_text(name, f"{width}x{height}{x:+}{y:+}")


def _store_matrix(step: _core.Step, name: str, value: Any) -> None:
    if np.size(value) > 9:
        raise ValueError
    step.set_text(name, "; ".join(" ".join(map(_number_text, row)) for row in np.atleast_2d(value)))


def _store_map(step: _core.Step, name: str, value: Any) -> None:
    parts = value if isinstance(value, tuple) and len(value) == 2 else [value]
    arrays = (np.asarray(part, np.float32) if isinstance(part, np.ndarray | list) else part for part in parts)
    step.set_map(name, [images_of(array, None) for array in arrays])


def _weights(value: Any, axes: int) -> object:
    weights = np.asarray(value).astype(np.float64, order="C", casting="same_kind")
    if weights.ndim != axes:
        raise ValueError
    return weights


def _store_grid(step: _core.Step, name: str, value: Any) -> None:
    step.set_grid(name, _weights(np.atleast_2d(value), 2))


def _store_factors(step: _core.Step, name: str, value: Any) -> None:
    row, column = value
    # cv2.getGaussianKernel and its like give a column.
    step.set_factors(name, *(_weights(np.atleast_1d(np.squeeze(taps)), 1) for taps in (row, column)))


def _store_nothing(step: _core.Step, name: str, value: Any) -> None:
    raise TypeError


def _load_size(text: str) -> object:
    return _load_pair(text) if "x" in text else int(text)


def _load_pair(text: str) -> object:
    return tuple(map(int, text.split("x")))


def _load_extent(text: str) -> object:
    return tuple(int(side) if side else None for side in text.split("x")) if "x" in text else text


def _load_area(text: str) -> object:
    width, height, x, y = map(int, re.findall(r"-?\d+", text))
    return x, y, width, height


def _load_border(text: str) -> object:
    mode, _, level = text.partition(":")
    return (mode, float(level)) if level else mode


def _load_rows(text: str) -> object:
    return tuple(tuple(map(float, row.split())) for row in text.strip("'").split(";"))


KINDS = {
    "flag": Kind("bool", "True or False", _store_flag, bool),
    "integer": Kind("int", "a whole number", _store_number, int),
    "number": Kind("float", "a number", _store_number, float),
    "size": Kind("int | tuple[int, int]", "a number or (width, height)", _store_size, _load_size),
    "point": Kind("tuple[int, int]", "(x, y)", _store_pair, _load_pair),
    "type": Kind("DTypeLike", "a dtype", _store_type, str),
    "border": Kind(
        'tuple[Literal["constant"], float]', 'a mode or ("constant", value)', _store_border, _load_border
    ),
    "grid": Kind("ArrayLike", "rows of numbers", _store_grid, _load_rows),
    "factors": Kind("tuple[ArrayLike, ArrayLike]", "(row, column)", _store_factors, _load_rows),
    "extent": Kind(
        "tuple[int | None, int | None] | str",
        '(width, height), where one may be None, or text such as "50%"',
        _store_extent,
        _load_extent,
    ),
    "area": Kind("tuple[int, int, int, int]", "(x, y, width, height)", _store_area, _load_area),
    "matrix": Kind("ArrayLike", "a small matrix", _store_matrix, _load_rows),
    "map": Kind(
        "Array | tuple[Array, Array]", "an HxWx2 array, (x, y) of HxW each, or a string", _store_map, str
    ),
    "text": Kind("", "a string", _store_nothing, str),
}


def keyword_of(parameter: _core.Parameter) -> str:
    return parameter.name.replace("-", "_")


def store(step: _core.Step, parameter: _core.Parameter, value: object) -> None:
    """A string is read as the command line reads it. None leaves an optional parameter as it is."""
    kind = KINDS[step.kind(parameter.name)]
    if value is None and not parameter.required:
        return
    if kind is KINDS["type"] and isinstance(value, str) and value in _core.Type.__members__:
        value = np.dtype(value)
    if isinstance(value, str | os.PathLike) and kind is not KINDS["flag"]:
        step.set_text(parameter.name, os.fspath(value))
        return
    try:
        kind.store(step, parameter.name, value)
    except InvalidArgument:
        raise
    except (TypeError, ValueError) as error:
        wanted = parameter.rule if kind in (KINDS["text"], KINDS["type"]) else kind.in_words
        raise TypeError(f"{keyword_of(parameter)} is {reprlib.repr(value)}, but must be {wanted}") from error


def load(step: _core.Step, parameter: _core.Parameter) -> object:
    """An immutable value that `store` takes, with any file already read."""
    kind = KINDS[step.kind(parameter.name)]
    if kind is KINDS["map"]:
        return step.map(parameter.name)  # Too large for text.
    text = step.text(parameter.name)
    if text in parameter.choices:
        return text
    return kind.load(text) if text or kind is KINDS["flag"] else None

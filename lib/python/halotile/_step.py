"""The base of the classes that are generated from the registry."""

import functools
import hashlib
from typing import Any, ClassVar, NoReturn

import numpy as np

from . import _core, _kinds
from ._errors import InvalidArgument


class Step:
    """One step of a Pipeline. It is immutable, has its parameters as attributes, and can be pickled."""

    name: ClassVar[str]
    """As on the command line."""
    _classes: ClassVar[dict[str, type["Step"]]] = {}
    _held: _core.Step
    _values: dict[str, object]

    def __init_subclass__(cls) -> None:
        Step._classes.setdefault(cls.name, cls)

    def __init__(self, **values: object) -> None:
        core = _core.Step(self.name)
        parameters = core.filter.parameters
        try:
            for parameter in parameters:
                _kinds.store(core, parameter, values[_kinds.keyword_of(parameter)])
            core.validate()
        except InvalidArgument as error:
            # The registry's advice is written for the command line.
            main = "".join(f"{each.name}=" for each in parameters if each.main)
            message = str(error).replace(f"--{self.name} ", main)
            for each in parameters:
                message = message.replace(each.name, _kinds.keyword_of(each))
            raise type(error)(f"{self.name}: {message}") from None
        self._hold(core)

    @staticmethod
    def parse(name: str, argument: str = "") -> "Step":
        """From the command line's syntax: Step.parse("gaussian", "2,size=5")."""
        core = _core.Step.parse(name, argument)
        step = object.__new__(Step._classes[core.filter.name])
        step._hold(core)
        return step

    def _hold(self, core: _core.Step) -> None:
        values = {_kinds.keyword_of(each): _kinds.load(core, each) for each in core.filter.parameters}
        vars(self).update(values, _held=core, _values=values)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"a step is immutable. Make another {type(self).__name__}.")

    @functools.cached_property
    def _identity(self) -> tuple[object, ...]:
        return self.name, *(
            (value.shape, hashlib.sha256(value.data).digest()) if isinstance(value, np.ndarray) else value
            for value in self._values.values()
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Step) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __repr__(self) -> str:
        defaults = _core.Step(self.name)
        given = (
            f"{keyword}={value!r}"
            for (keyword, value), each in zip(self._values.items(), defaults.filter.parameters, strict=True)
            if each.required or value != _kinds.load(defaults, each)
        )
        return f"{type(self).__name__}({', '.join(given)})"

    def __getstate__(self) -> dict[str, object]:
        return {"values": self._values}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Step.__init__(self, **state["values"])

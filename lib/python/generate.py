"""Writes a built package's _steps.py from the registry, and the stub of its extension module.

Usage: generate.py PACKAGE_FOLDER
"""

import importlib
import sys
import textwrap
from pathlib import Path
from types import ModuleType
from typing import Any

from nanobind.stubgen import StubGen

HEADER = '''\
"""A class and a function for each step. Generated from the registry."""

from __future__ import annotations

from os import PathLike
from typing import Literal

from numpy.typing import ArrayLike, DTypeLike

from ._arrays import Array, Order
from ._pipeline import ArrayT
from ._recent import pipeline_of
from ._step import Step

__all__ = {names}
'''

STEP = '''

class {title}(Step):
    """{doc}
    """

    name = "{name}"
{attributes}
    def __init__({constructor}) -> None:
        super().__init__({values})


def {function}(
    image: ArrayT,
{parameters}    out: ArrayT | None = None,
    layout: str | None = None,
    device: str = "auto",
    threads: int = 0,
    alpha: bool = False,
    order: Order = "rgb",
    linear: bool = False,
) -> ArrayT:
    """{doc}

    `linear` works in linear light. The other arguments are those of calling a Pipeline.
    """
    return pipeline_of({title}, linear, {values})(
        image, out=out, layout=layout, device=device, threads=threads, alpha=alpha, order=order
    )
'''


def identifier(name: str) -> str:
    return name.replace("-", "_")


def title_of(name: str) -> str:
    return "".join(word.capitalize() for word in name.split("-"))


def paragraph(text: str, indent: int = 4, hang: int = 0) -> str:
    text = text.replace("\\", "\\\\")
    return textwrap.fill(text, 100, initial_indent=" " * indent, subsequent_indent=" " * (indent + hang))


class Writer:
    def __init__(self, package: Path) -> None:
        # Without its __init__.py, which imports what is about to be written.
        sys.modules["halotile"] = ModuleType("halotile")
        sys.modules["halotile"].__path__ = [str(package)]
        self.core = importlib.import_module("halotile._core")
        self.kinds = importlib.import_module("halotile._kinds")

    def stub(self) -> str:
        stub = StubGen(self.core)
        stub.put(self.core)
        return stub.get().replace("os.PathLike", "os.PathLike[str]")

    def steps(self) -> str:
        filters = self.core.filters()
        names = [title_of(each.name) for each in filters]
        names += [identifier(name) for each in filters for name in (each.name, *each.aliases)]
        return HEADER.format(names=names) + "".join(map(self.step, filters))

    def step(self, info: Any) -> str:
        defaults = self.core.Step(info.name)
        attributes, required, optional = [], [], []
        for each in info.parameters:
            keyword, annotation = self.kinds.keyword_of(each), self.annotation(defaults, each)
            if each.required:
                required.append(f"{keyword}: {annotation}")
            else:
                default = self.kinds.load(defaults, each)
                annotation += " | None" * (default is None)
                optional.append(f"{keyword}: {annotation} = {default!r}")
            attributes.append(f"    {keyword}: {annotation}\n")
        text = STEP.format(
            name=info.name,
            title=title_of(info.name),
            function=identifier(info.name),
            doc=self.doc(info),
            attributes="".join(attributes),
            constructor=", ".join(["self", *required, *["*"] * bool(optional), *optional]),
            parameters="".join(f"    {each},\n" for each in (*required, "*", *optional)),
            values=", ".join(
                f"{keyword}={keyword}" for keyword in map(self.kinds.keyword_of, info.parameters)
            ),
        )
        return text + "".join(
            f"\n\n{identifier(alias)} = {identifier(info.name)}\n" for alias in info.aliases
        )

    def annotation(self, defaults: Any, parameter: Any) -> str:
        parts = [
            f"Literal{parameter.choices}" if parameter.choices else "",
            self.kinds.KINDS[defaults.kind(parameter.name)].annotation,
            "str | PathLike[str]" if parameter.takes_file else "",
        ]
        return " | ".join(filter(None, parts)) or "str"

    def doc(self, info: Any) -> str:
        parts = [paragraph(f"{info.summary}.").lstrip()]
        if info.parameters:
            lines = (
                paragraph(f"{self.kinds.keyword_of(each)}: {each.summary}.{self.rule(info, each)}", 8, 4)
                for each in info.parameters
            )
            parts.append("\n".join(["    Args:", *lines]))
        parts.append(paragraph(f"Output: {info.output}."))
        if info.opencv:
            parts.append(paragraph(f"OpenCV: {info.opencv}. Difference from it: {info.tolerance}."))
        return "\n\n".join(parts)

    def rule(self, info: Any, parameter: Any) -> str:
        kind = self.kinds.KINDS[self.core.Step(info.name).kind(parameter.name)]
        return f" Takes {kind.in_words}: {parameter.rule}." if parameter.rule else ""


def main() -> None:
    package = Path(sys.argv[1])
    writer = Writer(package)
    (package / "_core.pyi").write_text(writer.stub())
    (package / "_steps.py").write_text(writer.steps())


if __name__ == "__main__":
    main()

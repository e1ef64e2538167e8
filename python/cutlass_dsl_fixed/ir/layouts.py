"""Layouts and coordinates as data. CuTe's types show them only as text, as in `!cute.coord<"(?{div=4},_,3)">`."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

LEAF = re.compile(r"\?(?:\{.*?\})?|[^(),]+")
_TOKEN = re.compile(rf"[()]|{LEAF.pattern}")
_PLAIN_LAYOUT = re.compile(r'"((?:[-\d(),:?]|\{.*?\})*)">$')


class Leaf(NamedTuple):
    """A number, `_`, or a run-time number such as `?` or `?{i64 div=4}`."""

    text: str
    position: int  # Among the leaves of its tuple, from the left.

    @property
    def number(self) -> int | None:
        return None if self.text[0] in "?_" else int(self.text)

    @property
    def is_wide(self) -> bool:
        return "i64" in self.text or abs(self.number or 0) >= 2**31

    @property
    def divisor(self) -> int:
        found = re.search(r"div=(\d+)", self.text)
        return int(found[1]) if found else abs(self.number or 1)


Tree = Leaf | list[Any]


def parse(text: str) -> Tree:
    stack: list[list[Tree]] = [[]]
    count = 0
    for token in _TOKEN.findall(text):
        if token == "(":
            stack.append([])
        elif token == ")":
            closed = stack.pop()
            stack[-1].append(closed)
        else:
            stack[-1].append(Leaf(token, count))
            count += 1
    return stack[0][0]


def quoted_in(of_type: Any) -> str:
    return str(of_type).split('"')[-2]


def shape_and_stride(tensor_type: str) -> tuple[Tree, Tree] | None:
    """None for a composed layout, and for strides that are not integers."""
    if not (found := _PLAIN_LAYOUT.search(tensor_type)):
        return None
    shape, stride = found[1].split(":")
    return parse(shape), parse(stride)


def leaves(tree: Tree) -> list[Leaf]:
    return [tree] if isinstance(tree, Leaf) else [leaf for each in tree for leaf in leaves(each)]


def modes_at(coordinate: Tree, shape: Tree, stride: Tree) -> Iterator[tuple[Leaf, Tree, Tree]]:
    """Each leaf of the coordinate, with the shape and the stride of the mode that it indexes."""
    if isinstance(coordinate, list) and isinstance(shape, list) and isinstance(stride, list):
        for each in zip(coordinate, shape, stride, strict=False):
            yield from modes_at(*each)
    else:
        yield from ((leaf, shape, stride) for leaf in leaves(coordinate))

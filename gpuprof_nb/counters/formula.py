"""Formulas: arithmetic on names, parsed into a small tree. No part of one is ever executed as code."""

from __future__ import annotations

import ast
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from gpuprof_nb.model.errors import TraceError

LONGEST = 2000
DEEPEST = 100
_OPERATORS: dict[type[ast.operator], str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_FUNCTIONS = ("min", "max")


@dataclass(frozen=True)
class Name:
    text: str
    quoted: bool = False
    """A quoted name is always a counter, however it is spelled."""


@dataclass(frozen=True)
class Operation:
    operator: str
    left: Node
    right: Node


Node = float | Name | Operation


@lru_cache(maxsize=1024)
def parse(formula: str) -> Node:
    if len(formula) > LONGEST:
        raise TraceError(f"A formula may have {LONGEST:,} characters. Split this one into several metrics.")
    try:
        return _convert(ast.parse(formula.strip().replace("\n", " "), mode="eval").body, 0)
    except (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError) as error:
        raise TraceError(
            f"Cannot read the formula {formula!r}: {getattr(error, 'msg', error)}. A formula has numbers, "
            'names, "quoted names", + - * /, brackets, min(a, b) and max(a, b).'
        ) from None


def names_in(node: Node) -> Iterator[Name]:
    if isinstance(node, Name):
        yield node
    elif isinstance(node, Operation):
        yield from names_in(node.left)
        yield from names_in(node.right)


def _convert(node: ast.expr, depth: int) -> Node:
    if depth > DEEPEST:
        raise ValueError("it is nested too deeply")
    match node:
        case ast.Constant(value=str(text)):
            return Name(text, quoted=True)
        case ast.Constant(value=int(number) | float(number)) if math.isfinite(number):
            return float(number)
        case ast.Name() | ast.Attribute():
            return Name(_dotted(node))
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return Operation("*", -1.0, _convert(operand, depth + 1))
        case ast.BinOp(left=left, op=operator, right=right) if type(operator) in _OPERATORS:
            return Operation(
                _OPERATORS[type(operator)], _convert(left, depth + 1), _convert(right, depth + 1)
            )
        case ast.Call(func=ast.Name(id=function), args=[left, right], keywords=[]) if function in _FUNCTIONS:
            return Operation(function, _convert(left, depth + 1), _convert(right, depth + 1))
    raise ValueError(f"{ast.unparse(node)} is not allowed")


def _dotted(node: ast.expr) -> str:
    if isinstance(node, ast.Attribute):
        return f"{_dotted(node.value)}.{node.attr}"
    if isinstance(node, ast.Name):
        return node.id
    raise ValueError(f"{ast.unparse(node)} is not a name")

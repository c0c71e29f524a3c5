"""Numbers and arrays, for equations that serve one state in the loop and thousands in a job."""

import math
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]
Arrays = Mapping[str, Array]
Number = TypeVar("Number", float, Array)

WIDEST_TURN = 0.35  # rad in one step
MOST_STEPS = 10

_SCALAR_MATHS = SimpleNamespace(
    sin=math.sin,
    cos=math.cos,
    exp=math.exp,
    asinh=math.asinh,
    clip=lambda value, low, high: low if value < low else high if value > high else value,
)


def maths(number: Number) -> Any:
    """Return NumPy for an array, and for a float its much quicker scalar equivalents."""
    return _SCALAR_MATHS if isinstance(number, float) else np


def wrap(angle: Number) -> Number:
    """Return the same angle in [-π, π)."""
    return (angle + math.pi) % math.tau - math.pi


def steps_for_turning(rate: float, span: float) -> int:
    """Return into how many steps of a model a span must be cut to follow a fast pole, rad/s."""
    steps = int(abs(rate) * span / WIDEST_TURN) + 1
    return steps if steps < MOST_STEPS else MOST_STEPS

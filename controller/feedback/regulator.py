"""The linear-quadratic regulator of any model at its goal."""

from collections.abc import Sequence
from functools import cached_property
from operator import mul, sub
from typing import Any, NamedTuple, Self

import numpy as np

from ..contracts.dynamics import Dynamics
from ..contracts.layout import State
from ..contracts.numbers import Array, Number

DOUBLINGS = 40
NUDGE = 1e-4  # of each signal and of the effort, for finite differences


def linearise(model: Dynamics, goal: State, period: float) -> tuple[Array, Array]:
    """Return A and B of s′ = A·s + B·effort over one period, for s measured from the goal."""
    size = len(goal)
    nudges = NUDGE * np.eye(size + 1, size + 2)  # the last column is the goal itself
    state: tuple[Array, ...] = tuple(nudges[:size] + np.array(goal)[:, None])
    steps = 2 * model.stable_steps(period)
    for _ in range(steps):
        state = model.step(state, nudges[size], period / steps)
    moved = np.array(state)
    jacobian = (moved[:, :-1] - moved[:, -1:]) / NUDGE
    return jacobian[:, :size], jacobian[:, size:]


def solve_riccati(a: Array, b: Array, cost: Array) -> tuple[Array, Array]:
    """Return P and K for a period's cost (s, effort)ᵀ·cost·(s, effort).

    Each step doubles the horizon. This runs in the loop, which importing SciPy's would stall.
    """
    n = len(a)
    cross, effort = cost[n:, :n], cost[n:, n:]
    free = np.linalg.solve(effort, cross)
    ahead, reach, value = (
        a - b @ free,
        b @ np.linalg.solve(effort, b.T),
        cost[:n, :n] - cross.T @ free,
    )
    for _ in range(DOUBLINGS):
        closed = np.linalg.inv(np.eye(n) + reach @ value)
        added = ahead.T @ value @ closed @ ahead
        reach = reach + ahead @ closed @ reach @ ahead.T
        ahead, value = ahead @ closed @ ahead, value + 0.5 * (added + added.T)
        if np.abs(added).max() <= 1e-12 * np.abs(value).max():
            break
    else:
        raise np.linalg.LinAlgError("no regulator can hold this model at its goal")
    gains = np.linalg.solve(effort + b.T @ value @ b, b.T @ value @ a + cross)[0]
    return value, gains


class Design(NamedTuple):
    """A discrete LQR design in physical units, for s measured from the goal.

    Over one period s′ = A·s + B·effort, at a cost of sᵀ·Q·s + 2·sᵀ·N·effort + R·effort². The law
    effort = −K·s attains the least total, sᵀ·P·s.
    """

    A: Array
    B: Array
    Q: Array
    R: Array
    N: Array
    K: Array
    P: Array

    @classmethod
    def solve(cls, a: Array, b: Array, cost: Array) -> Self:
        """Take a period's cost as (s, effort)ᵀ·cost·(s, effort)."""
        (value, gains), n = solve_riccati(a, b, cost), len(a)
        return cls(a, b, cost[:n, :n], cost[n:, n:], cost[:n, n:], gains[None], value)


class Regulator:
    """The value sᵀ·P·s of balancing from s, and the effort −K·s that attains it."""

    def __init__(self, quadratic: Sequence[float], gains: Sequence[float], goal: State) -> None:
        """`quadratic` is the upper triangle of the polynomial sᵀ·P·s, row by row."""
        self.quadratic, self.gains = tuple(quadratic), tuple(gains)
        self.design: Design | None = None  # a stored policy has none
        self._goal = goal if any(goal) else None
        terms, size = iter(quadratic), len(gains)
        self._rows = [(row, [(i, next(terms)) for i in range(row, size)]) for row in range(size)]

    @classmethod
    def scaled(
        cls, value: Array, gains: Array, goal: State, limits: Sequence[float], most_effort: float
    ) -> Self:
        """Scale P so that the level set of 1 touches the first of some limits.

        On the ellipsoid sᵀ·P·s = c, a linear function w·s reaches √(c·wᵀ·P⁻¹·w).
        """
        spread = np.linalg.inv(value)
        reached = [limit**2 / spread[index, index] for index, limit in enumerate(limits)]
        level = min(*reached, most_effort**2 / (gains @ spread @ gains))
        terms = (value * (2.0 - np.eye(len(goal))))[np.triu_indices(len(goal))] / max(level, 1e-9)
        return cls(terms.tolist(), gains.tolist(), goal)

    @classmethod
    def of(cls, design: Design, goal: State, limits: Sequence[float], most_effort: float) -> Self:
        """Return the `scaled` regulator of a design, which it keeps."""
        regulator = cls.scaled(design.P, design.K[0], goal, limits, most_effort)
        regulator.design = design
        return regulator

    def acting_by(self, design: Design) -> Self:
        """Return a regulator with these levels and the law of another design."""
        regulator = type(self)(self.quadratic, design.K[0].tolist(), self._goal or ())
        regulator.design = design
        return regulator

    def spread(self) -> Array:
        """Return P⁻¹, the shape of the states from which the law balances with ease."""
        upper = np.zeros((len(self.gains),) * 2)
        upper[np.triu_indices(len(upper))] = self.quadratic
        return np.asarray(np.linalg.inv(0.5 * (upper + upper.T)))

    @cached_property
    def spreads(self) -> list[float]:
        """The square of how far each signal goes on the level set of 1."""
        return [abs(x) for x in self.spread().diagonal().tolist()]

    def level(self, state: tuple[Number, ...]) -> Number:
        """Return sᵀ·P·s."""
        s = state if self._goal is None else tuple(map(sub, state, self._goal))
        level: Any = 0.0
        for index, row in self._rows:
            part: Any = 0.0
            for other, weight in row:
                part = part + weight * s[other]
            level = level + s[index] * part
        return level  # type: ignore[no-any-return]

    def effort(self, state: tuple[Number, ...]) -> Number:
        """Return −K·s."""
        s = state if self._goal is None else map(sub, state, self._goal)
        effort: Any = -sum(map(mul, self.gains, s), 0.0)
        return effort  # type: ignore[no-any-return]

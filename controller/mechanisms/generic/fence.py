"""The box that plans keep to, and what it is worth to leave it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ...contracts.layout import Layout
from ...contracts.numbers import Array, Arrays
from ...contracts.policy_arrays import check_arrays
from .chart import ENDLESS, limits_of

WALL = 3.0  # the cost of a unit of time at a wall
# Of the way from the goal or the middle, over which it rises. One with a rate takes longer to stop.
WALL_WIDTH, BRAKING_WIDTH = 0.35, 0.5


@dataclass(frozen=True, eq=False)
class Fence:
    """The first four have a row for the low faces and one for the high, and a column a signal."""

    walls: Array  # where the cost has risen to WALL
    widths: Array  # over which it does
    ends: Array  # past which an episode is over
    worth: Array  # the value of ending there
    ahead: Array  # the matrix that gives, for a state, the one that the walls judge

    @classmethod
    def of_walls(cls, layout: Layout, inside: Array, lead: float) -> Self:
        """Return a fence at the limits, for where coordinates will be after `lead` seconds."""
        walls, ahead = np.clip(limits_of(layout), -ENDLESS, ENDLESS), np.eye(len(inside))
        shares = np.full(len(inside), WALL_WIDTH)
        for pair in layout.pairs:
            ahead[pair], shares[pair[0]] = lead, BRAKING_WIDTH
        widths = shares * np.clip(np.abs(walls - inside), 1e-9, 0.5 * (walls[1] - walls[0]))
        never = np.outer([-ENDLESS, ENDLESS], np.ones(len(inside)))
        return cls(walls, widths, never, np.zeros_like(walls), ahead)

    def cost(self, states: Array) -> Array:
        """Return the walls' cost for each column."""
        slopes, offsets = self._ramps
        into = np.clip(slopes @ states + offsets, 0.0, 2.0)
        cost: Array = WALL * np.einsum("ij,ij->j", into, into)
        return cost

    @cached_property
    def has_ends(self) -> bool:
        """Whether any face ends an episode."""
        return bool((np.abs(self.ends) < ENDLESS).any())

    def ending(self, states: Array) -> tuple[Array, Array]:
        """Return for each column 1 where it is past an end, and the value of that end."""
        past = np.vstack((states < self.ends[0, :, None], states > self.ends[1, :, None]))
        worth = (past * self.worth.reshape(-1, 1)).max(axis=0)
        return np.asarray(past.any(axis=0), states.dtype), worth.astype(states.dtype)

    def arrays(self) -> dict[str, Array]:
        """Return the fence in the form that a policy holds."""
        return {
            "fence": np.array([self.walls, self.widths, self.ends, self.worth]),
            "fence.ahead": self.ahead,
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays, size: int) -> Self:
        """Undo `arrays`, or raise `InputError`."""
        check_arrays(arrays, {"fence": (4, 2, size), "fence.ahead": (size, size)}, positive=())
        walls, widths, ends, worth = arrays["fence"]
        return cls(walls, widths, ends, worth, arrays["fence.ahead"])

    @cached_property
    def _ramps(self) -> tuple[Array, Array]:
        """The linear functions that go from 0 to 1 across each wall."""
        gains = np.array([[-1.0], [1.0]]) / self.widths
        slopes = np.vstack([np.diag(row) for row in gains]) @ self.ahead
        offsets = (1.0 - gains * self.walls).reshape(-1, 1)
        real = np.abs(self.walls).ravel() < ENDLESS
        return slopes[real].astype(np.float32), offsets[real].astype(np.float32)

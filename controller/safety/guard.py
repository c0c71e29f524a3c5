"""The guard: a command goes through only if the plant could still stop afterwards."""

import math

from ..contracts.layout import Layout
from ..contracts.mechanism import Belief, Stopping

SEARCH_STEPS = 8
# A soft belt or backlash lets the cart be where its encoder is not, and makes the model miss.
DOUBTS = 4.0  # such errors, by which the nearer end stop is taken to be nearer
MOST_DOUBT = 0.25  # of half the travel


class Guard:
    """Changes a command as little as it takes to keep the braking distance free."""

    def __init__(self, stopping: Stopping, layout: Layout, limit: float) -> None:
        self._stopping, self._limit = stopping, limit
        self._layout = layout
        travel = math.inf if layout.steered is None else layout.signals[layout.steered].half_range
        self._most_doubt = MOST_DOUBT * travel

    def filter(self, u: float, belief: Belief) -> float:
        """Return `u`, or the nearest command that is safe, or else the least unsafe one."""
        if belief.direction < 0.0:
            mirrored = belief._replace(sent=[-each for each in belief.sent], direction=1.0)
            return -self.filter(-u, mirrored)
        if belief.doubt and (at := self._layout.steered) is not None:
            nearer = math.copysign(min(DOUBTS * belief.doubt, self._most_doubt), belief.ahead[at])
            belief = Belief(belief.state, self._layout.moved(belief.ahead, nearer), *belief[2:])
        overrun = self._stopping.overrun
        for side in self._stopping.threats(belief.ahead):
            if overrun(side, u, belief) <= 0.0:
                continue
            best, least = u, math.inf
            for step in range(1, SEARCH_STEPS + 1):
                trial = u + (-side * self._limit - u) * step / SEARCH_STEPS
                ahead = overrun(side, trial, belief)
                worst = max(ahead, overrun(-side, trial, belief))
                if worst <= least:
                    best, least = trial, worst
                if ahead <= 0.0:
                    break
            return best
        return u

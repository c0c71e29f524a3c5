"""The guard's look-ahead for a cart or an arm whose model is a kernel regression.

Such a model is often wrong about a swing that it has not seen, and an end stop forgives nothing.
So this believes only its usual effect of the drive on the speed, and its own doubt.
"""

import math
from collections.abc import Sequence

import numpy as np

from ...contracts.layout import State, guarded_reach
from ...contracts.mechanism import Belief
from ...contracts.plant import PlantInfo
from .model import KernelModel, learned_rows

BRAKING = 0.6  # of the drive's usual effect is counted on
KEPT_FREE = 0.3  # of the guard's reach, for what the pole can drag the cart by
MOST_DOUBT = 0.1  # of that reach, by which the model's error adds to the braking distance
AT_REST = 0.03  # of half the track in a second


class EndStops:
    """See `Stopping`."""

    def __init__(self, info: PlantInfo, margin: float, limit: float) -> None:
        layout, self._limit = info.layout, limit
        self._place, self._speed = next(pair for pair in layout.pairs if pair[0] in layout.limited)
        self._row = learned_rows(layout).index(self._speed)
        self._reach = guarded_reach(layout.signals[self._place].half_range, margin)
        self.bound = (1.0 - KEPT_FREE) * self._reach
        self._doubted: tuple[State, float] = ((), 0.0)  # a state, and the model's error there

    def threats(self, state: State) -> Sequence[float]:
        side = math.copysign(1.0, state[self._place])
        return side, -side

    def overrun(self, side: float, u: float, belief: Belief) -> float:
        state = belief.ahead
        model: KernelModel | None = belief.model
        if model is None:
            return -math.inf
        gain = float(model.drive[self._speed])
        heading = side * math.copysign(1.0, gain)  # where a command of this sign pushes
        speed = heading * (state[self._speed] + gain * u * model.period)
        time = max(speed, 0.0) / (BRAKING * abs(gain) * self._limit + 1e-9)
        stop = heading * state[self._place] + speed * (model.period + 0.5 * time)
        overrun = stop - self.bound
        if overrun < -MOST_DOUBT * self._reach:
            return overrun
        if self._doubted[0] != state:
            deviation = model.deviation(np.array(state)[:, None], np.zeros((1, 1)))
            self._doubted = state, float(deviation[self._row, 0])
        return overrun + min(self._doubted[1] * time * time, MOST_DOUBT * self._reach)

    def brake(self, belief: Belief, left: float) -> float | None:
        model, state = belief.model, belief.ahead
        if model is None or left <= 0.0 or abs(state[self._speed]) < AT_REST * self._reach:
            return None
        effort: float = model.calming(state, [self._speed], self._limit)
        return effort

"""Keeps any learner from whirling the pole."""

import math

from ..contracts.dynamics import Dynamics
from ..contracts.layout import State
from ..contracts.numbers import wrap
from ..contracts.plant import PlantInfo

MOST_TURNS = 1.75  # one way, which takes the pole over the top twice
DAMPING = 0.6  # of full effort
WIDEST_TURN = 1.2  # rad in a period; past that a held command may feed the whirl


class WhirlGuard:
    """Takes over after a few turns, and slows the pole until it swings back."""

    def __init__(self, info: PlantInfo) -> None:
        layout, self._period = info.layout, info.period
        held = (
            pair for pair in layout.pairs if pair[0] in layout.angles and pair[0] in layout.judged
        )
        self._pole = next(held, None)
        self._angle: float | None = None
        self._turned = 0.0  # rad, since it last turned the other way

    def filter(self, u: float, state: State, model: Dynamics | None) -> float:
        """Return `u`, or the command that takes speed from a whirling pole."""
        if self._pole is None:
            return u
        angle, rate = self._pole
        step = 0.0 if self._angle is None else wrap(state[angle] - self._angle)
        self._angle = state[angle]
        self._turned = step + (self._turned if step * self._turned >= 0.0 else 0.0)
        if abs(self._turned) < MOST_TURNS * math.tau:
            return u
        if model is None or abs(state[rate]) * self._period > WIDEST_TURN:
            return 0.0
        efforts = (DAMPING * model.max_effort, -DAMPING * model.max_effort)
        return model.command(
            min(efforts, key=lambda e: abs(model.step(state, e, self._period)[rate]))
        )

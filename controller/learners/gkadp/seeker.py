"""Optimum seeking over plans, for an objective whose critic is too coarse to act on directly."""

import numpy as np

from ...contracts.layout import State
from ...contracts.numbers import Array
from .critic import Critic

HOLDS = 5  # in a plan; the critic values all that comes after
PLANS = 64  # that are tried at once
NEAR_SHARE = 0.65  # of them vary the best so far, and the rest start afresh
FINEST, COARSEST = 0.03, 0.7  # sd of those variations, of the largest effort
SMOOTHNESS = 0.5  # the correlation of one hold's variation with the next's
DRAWS = 16  # sets of variations, which are used in turn


class Seeker:
    """Improves a plan by trying variations of it. It draws nothing, so a replay repeats it."""

    def __init__(self, actions: int = 1, holds: int = HOLDS) -> None:
        noise = np.random.default_rng(0).normal(size=(DRAWS, holds, actions, PLANS))
        for hold in range(1, holds):
            fresh = (1.0 - SMOOTHNESS**2) ** 0.5 * noise[:, hold]
            noise[:, hold] = SMOOTHNESS * noise[:, hold - 1] + fresh
        near = round(NEAR_SHARE * PLANS)
        sizes = np.concatenate(
            ([0.0], np.geomspace(FINEST, COARSEST, near - 1), np.ones(PLANS - near))
        )
        self._variations = (noise * sizes).astype(np.float32)
        self._kept = (np.arange(PLANS) < near).astype(np.float32)
        self._plan = np.zeros((holds, actions), np.float32)
        self._draw = 0

    def forget(self) -> None:
        """Start from no effort, as when new."""
        self._plan, self._draw = np.zeros_like(self._plan), 0

    def seek(self, critic: Critic, state: State, elapsed: float) -> Array:
        """Return the first efforts of the plan of least Q, `elapsed` seconds after the last."""
        objective, plan = critic.objective, self._plan
        plan[:-1] += min(elapsed / objective.hold, 1.0) * (plan[1:] - plan[:-1])
        self._draw = (self._draw + 1) % DRAWS
        plans = np.clip(plan[:, :, None] * self._kept + self._variations[self._draw], -1.0, 1.0)
        states = np.repeat(np.array(state, np.float32)[:, None], PLANS, axis=1)
        cost, weight, features = objective.look_ahead(
            tuple(states), objective.largest_effort * plans
        )
        costs = cost + weight * critic.value(np.asarray(features).T)
        self._plan = plans[:, :, np.nan_to_num(costs, nan=np.inf).argmin()].copy()
        efforts: Array = objective.largest_effort * self._plan[0]
        return efforts

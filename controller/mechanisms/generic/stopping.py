"""The guard's look-ahead on a kernel model: is there still a way to stay within the bounds?"""

import math
from collections.abc import Sequence

import numpy as np

from ...contracts.layout import State
from ...contracts.mechanism import Belief
from ...contracts.numbers import Array
from ...contracts.plant import PlantInfo
from .model import COAST, KernelModel, learned_rows

HOLDS = 10  # for which an escape is followed, and as many more at its last speeds
LEAVE = 4  # ticks that go unchecked if even full drive for so long, either way, is safe
VARIATIONS = 16
COMMANDS = 7  # that are tried once one is unsafe
DEVIATIONS = 2.0  # of the model's error, by which the limits move inward,
MOST_DOUBT = 0.35  # up to this share of half the range: a model that knows nothing has to learn


def _escapes() -> tuple[Array, Array]:
    """Return, by hold and escape, the effort, and 1 where the law of rest gives it instead."""
    law = math.nan
    plans = [[effort] * HOLDS for effort in (-1.0, -0.5, 0.0, 0.5, 1.0, law)]
    for first in (-1.0, 1.0):
        for then in (-first, 0.0, law):
            plans += [[first] * holds + [then] * (HOLDS - holds) for holds in (1, 2, 3, 4)]
    table = np.array(plans, np.float32).T
    return np.nan_to_num(table), np.isnan(table).astype(np.float32)


class Escapes:
    """See `Stopping`. A command is safe if one of a set of escapes keeps every limit after it.

    No limit belongs to a sign of the command here, so a side is where the safest command is not.
    """

    bound = math.inf  # no signal is steered

    def __init__(self, info: PlantInfo, margin: float, limit: float) -> None:
        layout, self._limit = info.layout, limit
        self._rows = list(layout.limited)
        signals = [layout.signals[index] for index in self._rows]
        self._centre = np.array([[0.5 * (s.low + s.high)] for s in signals], np.float32)
        self._half = np.array([[s.half_range] for s in signals], np.float32)
        self._reach = 1.0 - margin
        self._moves = np.zeros((len(layout.names),) * 2, np.float32)  # coordinates, by their rates
        for coordinate, rate in layout.pairs:
            self._moves[coordinate, rate] = 1.0
        self._learned = np.eye(len(layout.names), dtype=np.float32)[:, learned_rows(layout)]
        self._efforts, guided = _escapes()
        # Fixed escapes are coarse, so variations of the best one so far are tried too.
        noise = np.random.default_rng(0).normal(size=(HOLDS, VARIATIONS))
        self._variations = (noise * np.linspace(0.0, 0.5, VARIATIONS)).astype(np.float32)
        self._guided = np.hstack((guided, 0.0 * self._variations))
        self._best: Array = np.zeros((HOLDS, 1), np.float32)
        self._commands = np.linspace(-limit, limit, COMMANDS, dtype=np.float32)
        self._ticks, self._is_clear = LEAVE, False
        self._checked: tuple[State, KernelModel, float] | None = None
        self._known: tuple[Array, Array] | None = None  # commands and overruns, unless it was safe

    def threats(self, state: State) -> Sequence[float]:
        self._ticks += 1
        return (1.0, -1.0)

    def overrun(self, side: float, u: float, belief: Belief) -> float:
        state, model = belief.ahead, belief.model
        if model is None:
            return -math.inf
        if self._ticks >= LEAVE:
            extremes = self._commands[[0, -1]]
            self._ticks = 0
            self._is_clear = self._overruns(model, state, extremes, LEAVE).max() <= 0.0
        if self._is_clear:
            return -math.inf
        last = self._checked
        if last is None or last[:2] != (state, model) or (self._known is None and last[2] != u):
            self._checked, self._known = (state, model, u), None
            if self._overruns(model, state, np.array([u], np.float32))[0] > 0.0:
                commands = np.sort(np.append(self._commands, np.float32(u)))
                self._known = commands, self._overruns(model, state, commands)
        if self._known is None or self._checked is None:
            return -math.inf
        commands, overruns = self._known
        # Of commands that are about as good, the nearest: what no command changes is no reason.
        safest = commands[np.argmin(overruns + 1e-3 * np.abs(commands - self._checked[2]))]
        return float(np.interp(u, commands, overruns)) if side * (u - safest) > 1e-6 else -math.inf

    def brake(self, belief: Belief, left: float) -> None:
        """Bounds are no end stops, so the drive is cut at once."""
        return

    def _overruns(self, model: KernelModel, state: State, commands: Array, ticks: int = 1) -> Array:
        """Return for each command a figure that is above 0 if it is unsafe, and larger if worse."""
        assert model.rest is not None
        count, start = len(commands), np.array(state, np.float32)[:, None]
        states = model.advance(
            np.repeat(start, count, axis=1), commands[None], ticks * model.period
        )
        tried = np.hstack((self._efforts, np.clip(self._best + self._variations, -1.0, 1.0)))
        plans = np.tile(self._limit * tried, count)
        path = [np.repeat(states, tried.shape[1], axis=1)]
        rest, gains = (each.astype(np.float32) for each in (model.rest.state, model.rest.gains))
        for efforts, guided in zip(plans, np.tile(self._guided, count), strict=True):
            law = model.rest.effort - gains @ model.chart.differences(path[-1], rest[:, None])
            efforts[:] += guided * np.minimum(np.maximum(law, -self._limit), self._limit)
            path.append(model.advance(path[-1], efforts[None], model.hold))
        path.append(path[-1] + HOLDS * model.hold * (self._moves @ path[-1]))

        full = np.array([[-self._limit, self._limit]], np.float32)
        deviation = model.deviation(np.repeat(start, 2, axis=1), full).max(axis=1, keepdims=True)
        error = DEVIATIONS * (self._learned @ deviation)
        times = model.hold * np.arange(len(path))[:, None, None]
        # Feedback undoes an error in a rate within a few holds, but not what it did to a place.
        lasting = np.minimum(times, COAST * model.hold)
        errors = (lasting * error + 0.5 * lasting * times * (self._moves @ error))[:, self._rows]
        out = np.abs(np.array(path)[:, self._rows] - self._centre) / self._half - self._reach
        out = np.nan_to_num(out, nan=1e3)
        doubted = out + np.minimum(errors / self._half, MOST_DOUBT)
        nearest = out.max(axis=1)
        scores = doubted.max(axis=(0, 1)), 0.8 * nearest.max(axis=0) + 0.2 * nearest.mean(axis=0)
        self._best = plans[:, [scores[1].argmin()]] / self._limit
        at_worst, likely = (each.reshape(count, -1).min(axis=1) for each in scores)
        # Doubt says when to act. What to do then is decided by where the model expects to get.
        overruns: Array = np.where(at_worst <= 0.0, at_worst, 1.0 + likely)
        return overruns

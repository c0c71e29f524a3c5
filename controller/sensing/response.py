"""Before there is a model: does the rig answer its commands, and which way round?

The last few accelerations are regressed on the command, for every delay. The evidence for a sign of
the gain is the log-likelihood ratio of the best fit with that sign to the best without it.
"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from ..contracts.numbers import Array, wrap
from .estimator import Estimator
from .filter import LONGEST_DELAY
from .suspects import ESTABLISHED, MAY_STICK

BLOCK = 0.02  # s; quicker samples are taken in blocks, as differencing them gives only noise
ROWS, RECENT = 10, 3
# In the observer's units: the noise of an acceleration, and the prior's spread for the gain and
# for the two other terms of each regression.
NOISE = 2.0
DRIVEN_PRIOR = np.array([100.0, 10.0, 0.5])
POLE_PRIOR = np.array([100.0, 60.0, 0.5])
TYPICAL_GAIN = 50.0
TYPICAL_GRAVITY = 40.0  # 1/s²


class _Row(NamedTuple):
    driven: float  # acceleration
    speed: float
    pole: float  # acceleration
    rate: float
    sin: float
    cos: float


class Response:
    """Takes each raw reading while the rig has no model."""

    def __init__(self, estimator: Estimator, driven: int) -> None:
        self._estimator, self._filter, self._driven = estimator, estimator.filter, driven
        self._angle = self._filter.layout.angles[0]
        self._stride = max(round(BLOCK / self._filter.period), 1)
        self._span = self._stride * self._filter.period
        self._delays = math.ceil(LONGEST_DELAY / self._span)
        self._commands = deque([0.0] * (ROWS + self._delays), ROWS + self._delays)
        self._rows = deque[_Row](maxlen=ROWS)
        self._points = deque[tuple[float, ...]](maxlen=3)
        self._ticks = 0
        self._along = np.zeros(self._delays)  # the sum of acceleration times command, by delay
        self._is_forward = False  # it has been seen to move with the command
        self.gain = TYPICAL_GAIN  # the acceleration at full drive, in the observer's units
        self._recoil = 0.0  # the coefficient of the pole's pull

    def add(self, follows: bool) -> bool:
        """Take the estimator's newest sample. Returns whether it completed a row."""
        self._ticks += 1
        if not follows:
            self._points.clear()
            self._rows.clear()
        if self._ticks % self._stride:
            return False
        sent = self._filter.sent
        self._commands.append(sum([sent[age] for age in range(self._stride)]) / self._stride)
        self._points.append(tuple(self._estimator.raw))
        if len(self._points) < 3 or not math.isfinite(sum(map(sum, self._points))):
            return False
        unit, angle = self._filter.units[self._driven], self._points[1][self._angle]
        driven, pole = (self._derivatives(index) for index in (self._driven, self._angle))
        self._rows.append(
            _Row(driven[0] / unit, driven[1] / unit, *pole, math.sin(angle), math.cos(angle))
        )
        self._along += self._delayed()[:, -1] * self._rows[-1].driven
        return any(self._commands)

    def backwards(self) -> float:
        """Return the evidence, in nats, that the driven part moves against the command.

        Once it has been seen to move with the command, its delay and recoil are known. The last
        few rows then suffice to show that it has turned round.
        """
        count = RECENT if self._is_forward else len(self._rows)
        driven, speed, _, rate, sin, cos = np.array(self._rows)[-count:].T
        if abs(speed[-1] + driven[-1] * self._span) < NOISE * 2.0 * self._span:
            return 0.0  # what stands still moves against nothing
        commands = self._delayed()[:, -len(driven) :]
        if self._is_forward:
            delay = int(self._along.argmax())
            commands = commands[max(delay - 1, 0) : delay + 3]
            if (commands @ driven).max() > 0.0:  # the usual case, and it needs no regression
                return 0.0
        # Each delay is also tried with a deadband that swallows the small commands of one side.
        small = np.abs(commands) < MAY_STICK
        sides = (commands * ~(small & (commands * side > 0.0)) for side in (1.0, -1.0))
        commands = np.vstack((commands, *sides))
        pull = sin * (rate * rate - TYPICAL_GRAVITY * cos)
        prior = DRIVEN_PRIOR * (1.0, 1.0, 0.2) if self._is_forward else DRIVEN_PRIOR
        evidence, fit = _evidence(driven - self._recoil * pull, commands, -speed, pull, prior)
        if not self._is_forward and evidence > ESTABLISHED and len(driven) == ROWS:
            self._is_forward, self.gain = True, fit[0]
            self._recoil = max(0.0, min(fit[2], float(DRIVEN_PRIOR[2])))
        return -evidence

    def felt_by_pole(self, blocks: int) -> float:
        """Return the evidence that the pole has been answering the commands for some blocks."""
        _, _, pole, rate, sin, cos = np.array(self._rows)[-blocks:].T
        pushes = self._delayed()[:, -len(pole) :] * cos
        return _evidence(pole, pushes, sin, rate, POLE_PRIOR, either_way=True)[0]

    def _derivatives(self, index: int) -> tuple[float, float]:
        """Return a coordinate's acceleration and its speed before that."""
        first, middle, last = self._points
        if self._filter.has_speeds:
            rate = dict(self._filter.layout.pairs)[index]
            return (last[rate] - first[rate]) / (2.0 * self._span), first[rate]
        steps = middle[index] - first[index], last[index] - middle[index]
        before, after = map(wrap, steps) if index == self._angle else steps
        return (after - before) / self._span**2, before / self._span

    def _delayed(self) -> Array:
        """Return the command behind each row's acceleration, by delay."""
        commands = np.array(self._commands)
        held, count = 0.5 * (commands[1:] + commands[:-1]), len(self._rows)
        return np.array([held[len(held) - count - d : len(held) - d] for d in range(self._delays)])


def _evidence(
    target: Array,
    commands: Array,
    first: Array,
    other: Array,
    prior: Array,
    either_way: bool = False,
) -> tuple[float, list[float]]:
    """Regress on each row of `commands`, a `first` term that is never negative, and an `other`.

    Returns the evidence for the best fit's gain, with that gain's sign unless `either_way` will do,
    and that fit's coefficients.
    """
    commands = np.vstack((commands, np.zeros(len(target))))  # the last fit has no gain
    firsts = np.array([first, 0.0 * first])[:, None]
    terms = np.stack(np.broadcast_arrays(commands, firsts, other), axis=2)
    moments = terms @ target
    normal = terms @ terms.swapaxes(2, 3) + np.diag((NOISE / prior) ** 2)
    fitted = np.linalg.solve(normal, moments[..., None])[..., 0]
    left = np.where(fitted[..., 1] < 0.0, np.inf, target @ target - (fitted * moments).sum(axis=2))
    signs = np.abs(np.sign(fitted[..., 0])) if either_way else np.sign(fitted[..., 0])
    best = np.unravel_index(left.argmin(), left.shape)
    if not signs[best]:
        return 0.0, []
    residual = target - fitted[best] @ terms[best]
    noise = NOISE**2 + residual @ residual / max(len(target) - 2, 1)
    evidence = (left[signs != signs[best]].min() - left[best]) / (2.0 * noise)
    return float(signs[best] * evidence), fitted[best].tolist()

"""Before there is a model: does the rig answer its commands, and which way round?"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..contracts.mechanism import USUAL_DEADBAND, DriveRange
from ..contracts.numbers import Array, wrap
from .drives import NOISE, Drives
from .estimator import Estimator
from .filter import LONGEST_DELAY

BLOCK = 0.02  # s; quicker samples are taken in blocks, as differencing them gives only noise
ROWS = 10
POLE_PRIOR = np.array([100.0, 60.0, 0.5])  # the spreads of a pole's gain, gravity and damping
TYPICAL_GRAVITY = 40.0  # 1/s²


class _Row(NamedTuple):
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
        self._ticks = self._sound = 0  # in all, and since the pole was last in doubt
        self.drives, self.range = Drives(self._delays), DriveRange()

    def add(self, follows: bool) -> bool:
        """Take the estimator's newest sample. Returns whether it completed a row."""
        self._ticks += 1
        u = self._filter.sent[0]
        effort = math.copysign(max(abs(u) - USUAL_DEADBAND, 0.0), u)
        self.range = self.range._replace(impulse=self.range.impulse + effort * self._filter.period)
        if not follows:
            self._points.clear()
        self._sound = (self._sound + 1) * (follows and not self._estimator.pole_in_doubt)
        if self._ticks % self._stride:
            return False
        sent = self._filter.sent
        self._commands.append(sum([sent[age] for age in range(self._stride)]) / self._stride)
        self._points.append(tuple(self._estimator.raw))
        if len(self._points) < 3 or not math.isfinite(sum(map(sum, self._points))):
            return False
        unit, angle = self._filter.units[self._driven], self._points[1][self._angle]
        driven, pole = (self._derivatives(index) for index in (self._driven, self._angle))
        row = _Row(*pole, math.sin(angle), math.cos(angle))
        if self._sound < 2 * self._stride:
            self._rows.clear()
        self._rows.append(row)
        if not any(self._commands):
            return False
        # What has stopped dead moves against nothing, and a pivot may be driven either way round.
        moves = abs(driven[1] + driven[0] * self._span) / unit > 2.0 * NOISE * self._span
        if moves and self._driven != self._angle:
            pull = row.sin * (row.rate * row.rate - TYPICAL_GRAVITY * row.cos)
            self.drives.add(driven[0] / unit, driven[1] / unit, pull, self._behind(1)[:, 0])
            weakest, strongest, blocks = self.drives.plausible()
            shown = weakest * unit, strongest * unit, blocks * self._span
            self.range = DriveRange(*shown, self.range.impulse)
        return True

    def felt_by_pole(self, blocks: int) -> float:
        """Return the evidence that the pole has been answering the commands for some blocks.

        It is the log-likelihood ratio of the best regression on them, at any delay, to none.
        """
        pole, rate, sin, cos = np.array(self._rows)[-blocks:].T
        pushes = np.vstack((self._behind(len(pole)).mean(axis=2) * cos, np.zeros(len(pole))))
        gravities = np.array([sin, 0.0 * sin])[:, None]  # which cannot be negative
        terms = np.stack(np.broadcast_arrays(pushes, gravities, rate), axis=2)
        moments = terms @ pole
        normal = terms @ terms.swapaxes(2, 3) + np.diag((NOISE / POLE_PRIOR) ** 2)
        fitted = np.linalg.solve(normal, moments[..., None])[..., 0]
        left = np.where(fitted[..., 1] < 0.0, np.inf, pole @ pole - (fitted * moments).sum(axis=2))
        best = np.unravel_index(left.argmin(), left.shape)
        residual = pole - fitted[best] @ terms[best]
        noise = NOISE**2 + residual @ residual / max(len(pole) - 2, 1)
        return float((left[:, -1].min() - left[best]) / (2.0 * noise))

    def _derivatives(self, index: int) -> tuple[float, float]:
        """Return a coordinate's acceleration and its speed before that."""
        first, middle, last = self._points
        if self._filter.has_speeds:
            rate = dict(self._filter.layout.pairs)[index]
            return (last[rate] - first[rate]) / (2.0 * self._span), first[rate]
        steps = middle[index] - first[index], last[index] - middle[index]
        before, after = map(wrap, steps) if index == self._angle else steps
        return (after - before) / self._span**2, before / self._span

    def _behind(self, rows: int) -> Array:
        """Return the two commands behind an acceleration, by delay and each of the last rows."""
        pairs = sliding_window_view(np.array(self._commands), (2,))
        return np.take(pairs, np.arange(-rows, 0) - np.arange(self._delays)[:, None], axis=0)

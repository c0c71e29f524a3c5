"""Finds out how firmly a worn rig has to be balanced, by trying."""

from typing import NamedTuple

import numpy as np

from ..contracts.balancing import Balancing
from ..contracts.layout import Layout, State
from .regulator import Design, Regulator


class Grip(NamedTuple):
    """One way to balance."""

    firm: bool
    dither: int  # times `Balancing.dither`, reversed every 20 ms
    smooth: bool = False  # the model is believed more than the readings


# A firm law overcomes stiction and a misjudged deadband, and dither smooths both away. But either
# wears a drive and may excite a soft belt, so each is used only where those before it did badly.
GRIPS = (Grip(False, 0), Grip(True, 0), Grip(True, 1), Grip(False, 0, True), Grip(True, 2))
SETTLING = 1.0  # s after a catch or a move, which are not judged
TRIAL = 0.7  # s
HUNTING = 0.03  # of half the travel, which counts as one tolerance
WORST = 1.5  # tolerances, as the largest error in a trial


class Firmness:
    """Keeps the mean result of each grip. It stays with a good one, and else takes the best."""

    def __init__(self, layout: Layout, period: float, tuned: Balancing) -> None:
        self._layout, self._period, self._tuned = layout, period, tuned
        self._results: list[float] = [0.0] * len(GRIPS)
        self._choice = 0
        self._law: tuple[Design, Regulator] | None = None
        self._ticks = 0
        self.wait()

    @property
    def grip(self) -> Grip:
        """The one in use."""
        return GRIPS[self._choice]

    def wait(self) -> None:
        """Do not judge the motion that follows."""
        self._time, self._peak = -SETTLING, 0.0
        self._places: list[float] = []  # of the steered coordinate, in this trial

    def fell(self) -> None:
        """Count a fall against the grip, unless that is the regulator's own."""
        if self._choice:
            self._judge(2.0 * WORST)
        self.wait()

    def effort(self, regulator: Regulator, state: State, most: float) -> float:
        """Return this tick's effort, by the grip in use."""
        self._time += self._period
        self._ticks += 1
        if self._time > 0.0:
            self._peak = max(self._peak, self._layout.distance(state))
            if self._layout.steered is not None:
                self._places.append(state[self._layout.steered])
        if self._time >= TRIAL:
            self._judge(min(max(self._peak, self._hunting()), WORST))
        if self.grip.firm and (design := regulator.design) is not None:
            if self._law is None or self._law[0] is not design:
                self._law = design, regulator.acting_by(self._firmer(design))
            regulator = self._law[1]
        dither = self.grip.dither * self._tuned.dither * most
        beat = self._ticks // max(round(0.02 / self._period), 1)
        return regulator.effort(state) + (dither if beat % 2 else -dither)

    def _judge(self, peak: float) -> None:
        results, choice = self._results, self._choice
        results[choice] += 0.5 * (peak - results[choice])
        if results[choice] > self._tuned.good:
            self._choice = results.index(min(results))
        self._time, self._peak, self._places = 0.0, 0.0, []

    def _hunting(self) -> float:
        """Return how far the cart or arm went and came back, as under a sticky pivot."""
        places, index = self._places, self._layout.steered
        if index is None:
            return 0.0
        wasted = max(places) - min(places) - abs(places[-1] - places[0])
        return wasted / (HUNTING * self._layout.signals[index].half_range)

    def _firmer(self, design: Design) -> Design:
        cost = np.block([[design.Q, design.N], [design.N.T, design.R]])
        own = design.Q - design.N @ design.N.T / design.R
        for index in self._layout.judged:
            cost[index, index] += (self._tuned.firmness**2 - 1.0) * own[index, index]
        if (at := self._layout.steered) is not None:
            cost[at, at] += (self._tuned.centring**2 - 1.0) * own[at, at]
        return Design.solve(design.A, design.B, cost)

"""Finds out how firmly a worn rig has to be balanced, by trying."""

from typing import NamedTuple

import numpy as np

from ..contracts.balancing import Balancing
from ..contracts.layout import State
from ..contracts.plant import PlantInfo
from .regulator import Design, Regulator


class Grip(NamedTuple):
    """One way to balance."""

    firm: bool
    dither: int  # times `Balancing.dither`, reversed every 20 ms


# A firm law overcomes stiction and a misjudged deadband, and dither smooths both away. But either
# wears a drive and may excite a soft belt, so each is used only where those before it did badly.
GRIPS = tuple(Grip(firm, dither) for dither in range(3) for firm in (False, True))
# A stepper or servo has no stiction of its own. What sticks is the pivot, which only dither frees.
SERVO_GRIPS = (GRIPS[0], *(Grip(firm, dither) for dither in (1, 2) for firm in (True, False)))
SETTLING = 1.0  # s after a catch or a move, which are not judged
CHANGING = 0.2  # s after a change of grip, likewise
TRIAL = 1.1  # s, in which a hunting arm goes and comes back
BAD_TRIAL = 0.6  # s, once the pole has rocked too far
MEMORY = 8  # trials
HUNTING = 0.009  # of half the travel, which counts as the largest good error
MOST_HUNTING = 1.6  # such errors, since it loses no pole
# In tolerances, as the largest error in a trial:
CLEARLY = 0.08  # by which another grip must have done better, since changing is a risk itself
WORST = 1.5


class Firmness:
    """Keeps the mean result of each grip. It stays with a good one, and else takes the best."""

    def __init__(self, info: PlantInfo, tuned: Balancing) -> None:
        self._layout, self._period, self._tuned = info.layout, info.period, tuned
        self._grips = grips = GRIPS if info.actuator == "force" else SERVO_GRIPS
        self._results = [0.0] * len(grips)
        self._trials = [1] + [0] * (len(grips) - 1)  # the first has the benefit of the doubt
        self._choice = 0
        self._law: tuple[Design, Regulator] | None = None
        self._ticks = 0
        self.wait()

    def wait(self, seconds: float = SETTLING) -> None:
        """Do not judge the motion that follows."""
        self._time, self._peak = -seconds, 0.0
        self._places: list[float] = []  # of the steered coordinate, in this trial

    def fell(self) -> None:
        """Count a fall against the grip, unless that is the regulator's own."""
        if self._choice:
            self._judge(2.0 * WORST)
        self.wait()

    def effort(self, regulator: Regulator, state: State, most: float) -> float:
        """Return this tick's effort, by the grip in use."""
        grip = self._grips[self._choice]
        if grip.firm and (design := regulator.design) is not None:
            if self._law is None or self._law[0] is not design:
                self._law = design, regulator.acting_by(self._firmer(design))
            regulator = self._law[1]
        effort, dither = regulator.effort(state), grip.dither * self._tuned.dither * most
        self._watch(state)
        self._ticks += 1
        beat = self._ticks // max(round(0.02 / self._period), 1)
        return effort + (dither if beat % 2 else -dither)

    def _watch(self, state: State) -> None:
        self._time += self._period
        if self._time <= 0.0:
            return
        self._peak = max(self._peak, self._layout.distance(state))
        if self._layout.steered is not None:
            self._places.append(state[self._layout.steered])
        is_lost = self._peak > 1.0 and not self._trials[self._choice]
        if self._time >= (BAD_TRIAL if self._peak > self._tuned.good else TRIAL) or is_lost:
            self._judge(min(max(self._peak, self._hunting()), WORST))

    def _judge(self, peak: float) -> None:
        results, choice = self._results, self._choice
        self._trials[choice] += 1
        results[choice] += (peak - results[choice]) / min(self._trials[choice], MEMORY)
        if results[choice] > max(self._tuned.good, min(results) + CLEARLY):
            self._choice = results.index(min(results))
        self.wait(CHANGING * (self._choice != choice))

    def _hunting(self) -> float:
        """Return how far the cart or arm went and came back, as under a sticky pivot."""
        places, index = self._places, self._layout.steered
        if index is None:
            return 0.0
        wasted = max(places) - min(places) - abs(places[-1] - places[0])
        good = HUNTING * self._layout.signals[index].half_range
        return self._tuned.good * min(wasted / good, MOST_HUNTING)

    def _firmer(self, design: Design) -> Design:
        cost = np.block([[design.Q, design.N], [design.N.T, design.R]])
        own = design.Q - design.N @ design.N.T / design.R
        for index in self._layout.judged:
            cost[index, index] += (self._tuned.firmness**2 - 1.0) * own[index, index]
        if (at := self._layout.steered) is not None:
            cost[at, at] += (self._tuned.centring**2 - 1.0) * own[at, at]
        return Design.solve(design.A, design.B, cost)

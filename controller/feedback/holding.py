"""Balancing at a set-point."""

import math
from typing import NamedTuple

import numpy as np

from ..contracts.dynamics import Balancer, Dynamics
from ..contracts.layout import State
from ..contracts.learner import Observation
from ..contracts.mechanism import Mechanism
from .catch import Catch
from .firmness import Firmness
from .regulator import Regulator

EASY_LEVEL = 2.2  # of the regulator, up to which a moving set-point may load it
ROOM = 0.8  # of half the travel, that a catch may need
DRAG = 0.7  # of the way that a catch may need, by which its place trails a swinging plant
HALVINGS = 6
FARTHEST = (6.0, 10.0)  # tolerances from the goal, at which a linear law catches and lets go
NUDGE = 1e-3  # of an effort, and s
TRIM_TIME = 2.2  # s after a move at which trimming starts, and its time constant
LARGEST_TRIM = 0.15  # of the set-point
RINGING_RISE, RINGING_FALL = 0.15, 1.0  # s
LONGEST_SMOOTHING = 0.045  # s
LONGEST_STILL, STIRRING_TIME = 1.0, 2.0  # s before a push starts to grow, and until it is full


class _Drive(NamedTuple):
    """What each tick needs of a model."""

    model: Dynamics
    most: float  # effort
    steps: int  # in a period
    response: float  # the driven speed after a period of unit effort
    share: float  # of an unexplained force that one period takes up
    scale: float  # turns a missed effort into the terms of `Balancing.ringing`
    least_belief: float


class Holding:
    """The catch, with a reference that moves to the set-point as fast as the regulator can follow.

    A step of any size is therefore safe, and never counts as a fall. On a cart or an arm it also
    makes up for the force that the model misses, such as stiction or a cable's pull.
    """

    def __init__(self, mechanism: Mechanism) -> None:
        layout, period = mechanism.info.layout, mechanism.info.period
        self._tuned = mechanism.balancing
        self._goal, self._index, self._period = layout.goal, layout.steered, period
        self._speed = next((rate for index, rate in layout.pairs if index == self._index), None)
        self._travel = 0.0 if self._index is None else layout.signals[self._index].half_range
        self._layout = layout
        self._reference = 0.0
        self._firmness = Firmness(mechanism.info, self._tuned)
        self._drive: _Drive | None = None
        self._steady = (0.0, 0.0)  # a reference, and the effort that keeps the plant there
        self._last: State | None = None  # the state that was last acted on
        self._stirring = 1.0 / STIRRING_TIME  # of the largest effort, in a second
        self.let_go()

    def let_go(self) -> None:
        """Forget the catch. A swing-up does not aim at the set-point."""
        if self._last is not None:
            self._firmness.fell()
            self._reference = 0.0
        self._catch, self._last = Catch(), None
        self._missed = self._ringing = self._disturbance = self._trim = self._arrived = 0.0

    def has_caught(self, regulator: Balancer, state: State, levels: tuple[float, float]) -> bool:
        """Say whether the regulator has the plant."""
        is_near = True
        if isinstance(regulator, Regulator):
            distance = self._layout.distance(self._layout.errors(state))
            is_near = distance < FARTHEST[bool(self._catch.caught)]
            if is_near and self._last is None and self._index is not None:
                # Where there is room, the pole is caught wherever it comes up.
                reach = math.sqrt(levels[0] * regulator.spreads[self._index])
                room, place = max(ROOM * self._travel - reach, 0.0), state[self._index]
                dragged = max(place - DRAG * reach, min(self._reference, place + DRAG * reach))
                self._reference = max(-room, min(dragged, room))
        if is_near and self._catch.update(regulator, self.relative(state), levels):
            return True
        if self._catch.caught or self._last is not None:
            self.let_go()
        return False

    def relative(self, state: State) -> State:
        """Return a state as seen from where the plant is to be caught or held."""
        return self._layout.moved(state, -self._reference)

    def command(
        self,
        model: Dynamics,
        regulator: Balancer,
        seen: Observation,
        levels: tuple[float, float],
    ) -> float | None:
        """Return the command that balances, or None if the regulator does not have the plant."""
        if not self.has_caught(regulator, seen.ahead, levels):
            return None
        return self.balance(model, regulator, seen)

    def balance(self, model: Dynamics, regulator: Balancer, seen: Observation) -> float:
        """Return the command that balances, caught or not."""
        state, target = seen.ahead, seen.target
        if self._speed is None or not isinstance(regulator, Regulator):
            effort = regulator.effort(state)
            return model.fine_command(state, effort + model.max_effort * self._stir(seen, effort))
        if self._drive is None or self._drive.model is not model:
            self._drive, self._steady = self._describe(model, self._speed), (0.0, 0.0)
        if self._reference != target:
            self._approach(regulator, state, target)
            self._firmness.wait()
            self._arrived = self._trim = 0.0
        if self._steady[0] != self._reference:
            self._steady = self._reference, self._steady_effort(model.even)
        state = self._watch(self._drive, state, seen.u, self._speed)
        near = self._layout.moved(state, self._trimmed(state) - self._reference)
        effort = self._firmness.effort(regulator, near, self._drive.most)
        self._last = state
        return model.fine_command(state, effort + self._steady[1] - self._disturbance)

    def _stir(self, seen: Observation, effort: float) -> float:
        """Friction may hold a pole upright, and only moving it shows that its sensor works."""
        if seen.still <= LONGEST_STILL:
            self._stirring = math.copysign(1.0 / STIRRING_TIME, effort)
        return self._stirring * max(seen.still - LONGEST_STILL, 0.0)

    def _describe(self, model: Dynamics, speed: int) -> _Drive:
        period, most = self._period, model.max_effort
        pushed, steps = self._goal, model.stable_steps(period)
        for _ in range(2 * steps):  # at full effort, so that dry friction hardly counts
            pushed = model.even.step(pushed, most, 0.5 * period / steps)
        response = pushed[speed] / most
        share = period / (self._tuned.rejection_time + (model.delay + 1.0) * period)
        scale, least = period / 0.02 / most, period / (period + LONGEST_SMOOTHING)
        return _Drive(model, most, steps, response, share, scale, least)

    def _watch(self, drive: _Drive, state: State, u: float, speed: int) -> State:
        """Follow the force that the model does not explain, and return the state to act on.

        A miss that keeps changing sign is no force. It is noise, or a soft belt ringing, which
        feedback of the speed would excite. The more of it, the more the model is believed.
        """
        if self._last is None:
            return state
        expected, effort = self._last, drive.model.effort(u) + self._disturbance
        for _ in range(drive.steps):
            expected = drive.model.step(expected, effort, self._period / drive.steps)
        missed = (state[speed] - expected[speed]) / drive.response
        change = min(abs(missed - self._missed) * drive.scale, 1.0)
        memory = RINGING_FALL if change < self._ringing else RINGING_RISE
        self._ringing += min(self._period / memory, 1.0) * (change - self._ringing)
        belief = max(1.0 / (1.0 + (self._ringing / self._tuned.ringing) ** 2), drive.least_belief)
        moved, most = (
            self._disturbance + drive.share * belief * missed,
            self._tuned.largest_rejection * drive.most,
        )
        self._missed, self._disturbance = missed, max(-most, min(most, moved))
        return tuple([e + belief * (x - e) for x, e in zip(state, expected, strict=True)])

    def _trimmed(self, state: State) -> float:
        """Integrate away the error that a misjudged spring leaves at a set-point off the centre."""
        self._arrived += self._period
        if self._reference and self._index is not None and self._arrived > TRIM_TIME:
            trim = self._trim + (state[self._index] - self._reference) * self._period / TRIM_TIME
            most = LARGEST_TRIM * abs(self._reference)
            self._trim = max(-most, min(most, trim))
        return self._trim

    def _approach(self, regulator: Balancer, state: State, target: float) -> None:
        near, far, trial = self._reference, target, target
        allowed = max(EASY_LEVEL, regulator.level(self._layout.moved(state, -near)))
        for _ in range(HALVINGS):
            if regulator.level(self._layout.moved(state, -trial)) <= allowed:
                near = trial
            else:
                far = trial
            if near == target:
                break
            trial = 0.5 * (near + far)
        self._reference = near

    def _steady_effort(self, model: Dynamics) -> float:
        """Return what keeps the plant at the reference, as against a cable's spring."""
        rest = self._layout.moved(self._goal, self._reference)
        free, pushed = (np.subtract(model.step(rest, e, NUDGE), rest) for e in (0.0, NUDGE))
        response = (pushed - free) / NUDGE
        return float(-free @ response / (response @ response))

"""How far a cart or an arm gets before it can be stopped, and how a run leaves it at rest."""

import math
from collections.abc import Callable, Sequence

from ...contracts.layout import State, guarded_reach
from ...contracts.mechanism import Belief
from ...contracts.numbers import steps_for_turning
from ...contracts.plant import PlantInfo
from .braking import Braking
from .model import CartPoleModel
from .unknown_drive import UnknownDrive, stopping_place

UNKNOWN_SHARE = 0.85  # of the guard's reach, that may be used until the drive is identified
LOST_STEPS = 0.25  # rad; a stepper on an arm slips by 7.2° at a time, unseen by its count
BRAKING = 0.75  # the part of full drive that is counted on, for errors in the model
LATENESS = 0.015  # s, by which the drive may answer later than the model says
SPEED_SHARE = 0.9  # of the top speed
SPEED_TIME = 0.05  # s; it weighs an excess of speed against one of distance
FAR = 2.0  # for each unit of speed squared, and one more: no supported drive needs as much to stop
LOOK_AHEAD = 0.8  # s of braking that are followed through the model at most
LEAST_STEP = 0.02  # s in which they are followed


class BrakingDistance:
    """See `Stopping`. It follows braking through the model, or without one the worst cases."""

    def __init__(
        self,
        info: PlantInfo,
        margin: float,
        limit: float,
        park: Callable[[CartPoleModel, State], float | None],
    ) -> None:
        track = info.track or math.inf
        self.bound = guarded_reach(track, margin)
        if (info.mechanism, info.actuator) == ("rotary", "acceleration"):
            self.bound -= min(LOST_STEPS, 0.1 * self.bound)
        self._period, self._limit = info.period, limit
        self._unknown = UnknownDrive(info, limit)
        # A stepper or servo keeps to its own top speed. A motor would outrun its encoder.
        self._top_speed = (info.actuator == "force" and info.top_speed) or math.inf
        self._model: CartPoleModel | None = None
        self._sure = 0.0
        self._braking = Braking(info, self.bound, park)

    def threats(self, state: State) -> Sequence[float]:
        far = self.bound - abs(state[2]) > FAR * (1.0 + state[3] * state[3]) / self._limit
        if far and self._top_speed == math.inf:
            return ()
        return (1.0, -1.0) if state[3] >= 0.0 else (-1.0, 1.0)

    def brake(self, belief: Belief, left: float) -> float | None:
        return self._braking.command(belief, left)

    def overrun(self, side: float, u: float, belief: Belief) -> float:
        state, model = belief.ahead, belief.model
        reach = (
            self._unknown.reach(side, u, belief)
            if model is None
            else self._modelled_reach(side, u, state, model)
        )
        overrun = reach - (UNKNOWN_SHARE if model is None else 1.0) * self.bound
        if self._top_speed == math.inf:
            return overrun
        if model is None:  # with no model it may only be told to stop pushing
            speeding = side * state[3] - 0.5 * self._top_speed if side * u > 0.0 else -math.inf
        else:
            after = model.step(state, model.effort(u), self._period)
            speeding = side * after[3] - SPEED_SHARE * self._top_speed
        return max(overrun, speeding * SPEED_TIME)

    def _sure_braking(self, model: CartPoleModel) -> float:
        """Return the deceleration that can be counted on either way, with the pole at rest."""
        effort = min(model.effort(self._limit), -model.effort(-self._limit))
        drive = min(model.gain * effort, model.ramp or math.inf)
        return BRAKING * drive - (model.spring * self.bound if model.spring else 0.0)

    def _modelled_reach(self, side: float, u: float, state: State, model: CartPoleModel) -> float:
        """Return how far the cart gets with one tick of `u` and then braking, or a bound on it."""
        if model is not self._model:
            self._model, self._sure = model, self._sure_braking(model)
        # The swinging pole pulls at the cart, and a heavy one can overpower the motor.
        pull = state[1] * state[1] + 2.0 * model.gravity * (1.1 + math.cos(state[0]))
        reaction = model.recoil * pull
        brake, speed = self._sure - reaction, abs(state[3])
        if brake > 0.0:
            push = 2.0 * (min(model.gain, model.ramp or math.inf) + reaction)
            quick = stopping_place(side * state[2], speed, [push], brake, self._period)
            quick += LATENESS * speed
            if quick <= self.bound:
                return quick
        effort = model.effort(u)
        braking = BRAKING * max(-side * model.effort(-side * self._limit), 0.05)
        span = max(self._period, LEAST_STEP)
        steps = max(model.stable_steps(span), steps_for_turning(state[1], span))
        ahead = state
        for _ in range(steps):
            ahead = model.step(ahead, effort, self._period / steps)
        late = LATENESS * max(side * ahead[3], 0.0)
        if model.ramp:  # its braking does not depend on the command
            model = model._replace(ramp=BRAKING * model.ramp)
        reach, start = side * ahead[2], ahead
        for _ in range(round(LOOK_AHEAD / span) * steps):
            if side * ahead[3] <= 0.0 and (brake > 0.0 or side * ahead[2] < reach - model.recoil):
                break
            ahead = model.step(ahead, -side * braking, span / steps)
            reach = max(reach, side * ahead[2])
        if reach + late > self.bound and brake <= 0.0 and not model.ramp:
            reach = min(reach, _steadied_reach(side, start, model, braking, span / steps))
        return reach + late


def _steadied_reach(
    side: float, state: State, model: CartPoleModel, most: float, dt: float
) -> float:
    """Return how far a cart gets if only its centre is stopped.

    A steady push against a heavy pole only sends the cart back further with the next swing.
    """
    reach = side * state[2]
    for _ in range(round(LOOK_AHEAD / dt)):
        effort = -model.centre(state)[1] / (SPEED_TIME * model.gain)
        state = model.step(state, max(-most, min(most, effort)), dt)
        reach = max(reach, side * state[2])
    return reach

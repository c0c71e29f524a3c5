"""Moves a plant that is not yet known, so that its samples determine the model."""

import math

import numpy as np

from ...contracts.dynamics import Dynamics
from ...contracts.layout import State
from .least_squares import Kind

PUSH_TIME = (0.06, 0.16)  # s, shortest and longest
FIRST_STRENGTH = 0.45  # is safe on the strongest supported cart
FIRST_ARM_STRENGTH = 0.2  # arms are several times as quick
LEAST_STRENGTH = 0.03
WANTED_SPEED = 0.6  # m/s at the pivot, by which one push should change it
USUAL_TRACK, MOST_ROOM = 0.5, 3.0  # m; a longer half track raises that speed, up to so many times
STUCK = 0.05  # of that speed
LOOK_AHEAD = 0.12  # s
WIDEST_STROKE = 0.5  # m
WIDEST_ARC = 1.0  # rad
LEAD = 0.15  # s, by which pushes run ahead of the swing
SPREAD = 0.2  # of the strength, among pushes
GROWTH, CAREFUL_GROWTH = 1.7, 1.3  # of the strength, from one push to the next
# A wide swing pulls harder than a guard with no model allows for, so the pushes then calm it.
WIDEST_SWING, SWING_MEMORY = -0.2, 1.5  # as a cosine, and s in which that fades by 1
LEAST_TIME = 0.6  # s of exploring before a model is relied on


class Pushes:
    """Random pushes that keep the cart or arm near the centre and tend to make the pole swing.

    Their strength follows the response, up past any deadband and down on a strong drive. Until
    something moves they are short and alternate, so that a long delay lets no speed build up.
    """

    def __init__(
        self, period: float, track: float, kind: Kind, limit: float, rng: np.random.Generator
    ) -> None:
        self._period, self._limit, self._rng = period, limit, rng
        self._stroke = min(0.45 * track, WIDEST_ARC if kind.rotary else WIDEST_STROKE)
        room = 1.0 if kind.rotary else min(max(track / USUAL_TRACK, 1.0), MOST_ROOM)
        self._wanted = min(room * WANTED_SPEED * kind.unit, 0.9 * (kind.top_speed or math.inf))
        self._strength = min(FIRST_ARM_STRENGTH if kind.rotary else FIRST_STRENGTH, limit)
        self._push, self._was_stuck = 0.0, False
        self._height = -1.0  # the cosine of the angle, at its recent highest
        self._left = 0  # ticks of this push
        self._speeds = (0.0, 0.0)  # least and greatest during it
        self.elapsed = 0.0  # s

    def has_learned(self, model: Dynamics | None) -> bool:
        """Say whether there is a model with enough data behind it, as one from homing has."""
        return model is not None and not 0.0 < self.elapsed < LEAST_TIME

    def act(self, state: State) -> float:
        """Return the next command."""
        self.elapsed += self._period
        self._height = max(self._height - self._period / SWING_MEMORY, math.cos(state[0]))
        speed, heading = self._motion(state)
        self._speeds = (min(self._speeds[0], speed), max(self._speeds[1], speed))
        straying = abs(heading) > 1.0
        racing = speed * math.copysign(1.0, self._push) > 1.5 * self._wanted
        if self._left <= 0 or racing or (straying and self._push * heading > 0.0):
            response = (self._speeds[1] - self._speeds[0]) / self._wanted
            size, length, coin = self._rng.random(3).tolist()
            direction = self._helpful(state) or coin - 0.5
            if not self._push:
                length = 0.0
            else:
                self._adapt(response)
                if response < STUCK:
                    direction, length, size = -self._push, 0.2, 1.0
            direction = -heading if straying else -speed if racing else direction
            self._push = math.copysign(self._strength * (1.0 - SPREAD * (1.0 - size)), direction)
            shortest, longest = PUSH_TIME
            self._left = round((shortest + (longest - shortest) * length) / self._period)
            self._speeds = (speed, speed)
        self._left -= 1
        return self._push

    def _adapt(self, response: float) -> None:
        """Grow with care once it has been stuck: the drive may be strong past its deadband."""
        self._was_stuck |= response < STUCK
        growth = CAREFUL_GROWTH if self._was_stuck or response > 1.0 / GROWTH else GROWTH
        factor = growth if response < 1.0 else max(min(0.85, 1.3 / response), 1.0 / GROWTH)
        self._strength = min(max(self._strength * factor, LEAST_STRENGTH), self._limit)

    def _motion(self, state: State) -> tuple[float, float]:
        """Return the driven speed, and where it leads, as a part of how far it may go."""
        return state[3], (state[2] + LOOK_AHEAD * state[3]) / self._stroke

    def _helpful(self, state: State) -> float:
        """Return the direction in which a low pole swings wider, and a high one stays up."""
        angle, rate = state[:2]
        widening = LEAD * rate + math.sin(angle) * math.copysign(1.0, math.cos(angle))
        return -widening if self._height > WIDEST_SWING and math.cos(angle) < 0.0 else widening

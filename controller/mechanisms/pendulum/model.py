"""The learner's model of a pendulum with a motor at its pivot."""

import math
from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from ...contracts.layout import State
from ...contracts.numbers import Array, Arrays, Number, maths
from ..cart import model as cart
from ..cart.drive import DRIVE_UNITS, FRICTION_TIME, Drive

CREEP = 0.02  # rad/s


class Coefficients(NamedTuple):
    """The drive's are those of a cart."""

    gravity: float  # 1/s², g over the equivalent pendulum length
    gain: float  # rad/s² for an effort of 1; negative if a positive command lowers the angle
    damping: float  # 1/s
    friction: float  # rad/s²
    deadband_up: float = 0.0
    deadband_down: float = 0.0
    delay: float = 0.0  # ticks
    offset: float = 0.0  # rad
    curve: float = 0.0
    coasting: float = 0.0  # 1/s
    period: float = 0.02  # s
    limit: float = 1.0


RANGES = dict(zip(cart.Coefficients._fields, cart.PLAUSIBLE, strict=True)) | {"gain": (-1e6, 1e6)}


class PendulumModel(Coefficients, Drive):
    """angle″ = gravity·sin(angle) + gain·effort − friction·sign(angle′) − drag·angle′

    where drag is damping + coasting·|effort|.
    """

    __slots__ = ()

    coupling = spin = 0.0  # its pivot does not move
    metre = 1.0
    top_speed = math.inf

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """Undo `arrays`, or raise `InputError`."""
        ranges = [RANGES[name] for name in cls._fields]
        return cls(*cart.stored_coefficients(arrays, "pendulum", ranges))

    def arrays(self) -> dict[str, Array]:
        return {"pendulum": np.array(self)}

    @property
    def units(self) -> Mapping[str, str]:
        """The unit of each parameter."""
        units = {"length": "m", "gravity": "1/s²", "damping": "1/s", "offset": "rad"}
        return units | {"gain": "rad/s²", "friction": "rad/s²", "coasting": "1/s"} | DRIVE_UNITS

    def parameters(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in self.units}

    def perturbed(self, rng: np.random.Generator, count: int) -> Self:
        return self._replace(**cart.perturbed_coefficients(self, rng, count))

    def differs_from(self, other: Self) -> bool:
        changes = (
            self.gravity / other.gravity - 1.0,
            self.most_acceleration / other.most_acceleration - 1.0,
            (self.damping - other.damping) / math.sqrt(other.gravity),
        )
        return max(map(abs, changes)) > cart.DRIFT

    @property
    def even(self) -> Self:
        return self

    @property
    def length(self) -> float:
        """The equivalent simple pendulum, m."""
        return cart.GRAVITY / self.gravity

    @property
    def most_acceleration(self) -> float:
        """From the largest effort, rad/s²."""
        return abs(self.gain) * self.max_effort

    def swing(self, cos: Number, rate: Number, velocity: Number) -> tuple[Number, Number]:
        """Return the momentum p and the energy H, as `CartPoleModel.swing` does."""
        momentum = rate / self.gravity**0.5
        return momentum, 0.5 * momentum * momentum + cos - 1.0

    def effort_for(self, state: tuple[float, ...], acceleration: float) -> float:
        """Return the effort that gives the pole an acceleration, rad/s²."""
        free = self._acceleration(state[0], state[1], 0.0)
        return self.effort_to_push(acceleration - free, state[1])

    def effort_to_swing(self, speed: float) -> float:
        """Return the effort beyond which more is of little use: that of holding the pole level."""
        return (self.gravity + self.damping * speed + self.friction) / abs(self.gain)

    def fine_command(self, state: State, effort: float) -> float:
        return self.gentle_command(state[1], effort, 0.0, CREEP)

    creeping_command = fine_command

    def stable_steps(self, span: float) -> int:
        slowing = self.damping + self.coasting + (self.friction > 0.1) / FRICTION_TIME
        return cart.steps_in(span, self.gravity, slowing)

    def step(self, state: tuple[Number, ...], effort: Number, dt: float) -> tuple[Number, Number]:
        """Advance (angle, angle rate) by `dt` seconds, by the midpoint rule."""
        angle, rate = state
        mid_rate = rate + 0.5 * dt * self._acceleration(angle, rate, effort)
        change = self._acceleration(angle + 0.5 * dt * rate, mid_rate, effort)
        return angle + dt * mid_rate, rate + dt * change

    def _acceleration(self, angle: Number, rate: Number, effort: Number) -> Number:
        drag = self.damping + self.coasting * abs(effort) + self.rubbing(rate)
        sin: Number = maths(angle).sin(angle)
        return self.gravity * sin + self.gain * effort - drag * rate

"""The learner's model of a pole on a cart or a rotary arm, identified from samples."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from ...contracts.errors import InputError
from ...contracts.layout import State
from ...contracts.numbers import Array, Arrays, Number, maths
from ...contracts.policy_arrays import check_arrays
from .drive import DRIVE_UNITS, FRICTION_TIME, LARGEST_CURVE, LARGEST_DEADBAND, Drive

GRAVITY = 9.81  # m/s²
MOST_STEPS = 20
WIDEST_TURN = 0.3  # rad of the pole's own oscillation in one step
DRIFT = 0.1  # of a leading coefficient, past which a model counts as a new one
FORMAT_1_SIZE = 11  # the coefficients that the first release stored
# How far the gate perturbs each coefficient, as a part of itself.
PERTURBATION = {"gravity": 0.02, "coupling": 0.03, "damping": 0.3, "gain": 0.06, "drag": 0.06}
PERTURBATION |= {"friction": 0.3, "recoil": 0.05}


class Coefficients(NamedTuple):
    """In the units of a cart. On a rotary arm, each m is a rad."""

    gravity: float  # 1/s², g over the equivalent pendulum length
    coupling: float  # 1/m: one over that length, or the arm's length over it
    damping: float  # 1/s
    gain: float  # m/s² for an effort of 1
    drag: float  # 1/s, one over the drive's time constant
    friction: float  # m/s²
    recoil: float  # m, pole mass times its centre's distance over the moving mass
    deadband_up: float = 0.0  # of a positive command
    deadband_down: float = 0.0  # of a negative command
    delay: float = 0.0  # ticks, not always whole
    offset: float = 0.0  # rad, what the sensor reads when the pole is upright
    curve: float = 0.0  # of the effort against the command
    coasting: float = 0.0  # 1/s, drag that acts only while the motor is driven
    spring: float = 0.0  # 1/s², a cable's pull toward the centre
    ramp: float = 0.0  # m/s², the most that a stepper or speed servo gives; 0 for a force
    most_speed: float = 0.0  # m/s, of the drive or its encoder; 0 if there is no such limit
    # Told, not identified:
    spin: float = 0.0  # 1 on a rotary arm
    period: float = 0.02  # s
    limit: float = 1.0  # the largest command that a plan may count on
    # Made up for while balancing, and left out of plans:
    wavenumber: float = 0.0  # 1/m, of the ripple; 0 if there is none
    ripple_sin: float = 0.0  # m/s²
    ripple_cos: float = 0.0


# The range of each coefficient that a stored model may have.
PLAUSIBLE = [(0.1, 1e4), (0.01, 1e3), (0, 1e3), (0.01, 1e6), (-1e3, 1e4), (0, 1e4), (0, 100)]
PLAUSIBLE += [(0, LARGEST_DEADBAND), (0, LARGEST_DEADBAND), (0, 150), (-4, 4)]
PLAUSIBLE += [(-LARGEST_CURVE, LARGEST_CURVE), (0, 1e4), (0, 1e4), (0, 1e6), (0, 1e9)]
PLAUSIBLE += [(0, 1), (1e-4, 10), (1e-9, 1), (0, 1e4), (-1e6, 1e6), (-1e6, 1e6)]


class CartPoleModel(Coefficients, Drive):
    """With s and c the angle's sine and cosine, and x the position of the cart or arm:

        angle″ = gravity·s − coupling·c·x″ − damping·angle′ + spin·s·c·x′²
        x″ = gain·effort − (drag + coasting·|effort|)·x′ − friction·sign(x′) − spring·x
             − recoil·(s″ + spin·(s²·x′)′/coupling)
             + ripple_sin·sin(wavenumber·x) + ripple_cos·cos(wavenumber·x)

    A stepper or speed servo does not feel the pole. Its x″ is gain·effort − drag·x′ within ±ramp,
    and its x′ stays within ±most_speed. The effort is that of the command `delay` ticks ago.
    """

    __slots__ = ()

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """Undo `arrays`, or raise `InputError`."""
        first_format = np.shape(arrays.get("model", ())) == (FORMAT_1_SIZE,)
        plausible = PLAUSIBLE[:FORMAT_1_SIZE] if first_format else PLAUSIBLE
        return cls(*stored_coefficients(arrays, "model", plausible))

    def arrays(self) -> dict[str, Array]:
        return {"model": np.array(self)}

    @property
    def units(self) -> Mapping[str, str]:
        """The unit of each parameter that applies to this mechanism and drive."""
        x = "rad" if self.spin else "m"
        units = {"length": "m", "arm_length": "m"} if self.spin else {"length": "m"}
        units |= {"gravity": "1/s²", "coupling": f"1/{x}", "damping": "1/s", "offset": "rad"}
        units |= {"gain": f"{x}/s²", "drag": "1/s"}
        if self.ramp:
            return units | {"ramp": f"{x}/s²", "most_speed": f"{x}/s", "delay": "ticks"}
        units |= {"friction": f"{x}/s²", "recoil": x, "coasting": "1/s"}
        units |= {"wavenumber": f"1/{x}", "ripple_sin": f"{x}/s²", "ripple_cos": f"{x}/s²"}
        return units | ({"spring": "1/s²"} if self.spin else {}) | DRIVE_UNITS

    def parameters(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in self.units}

    def perturbed(self, rng: np.random.Generator, count: int) -> Self:
        return self.even._replace(**perturbed_coefficients(self, rng, count))

    @property
    def even(self) -> Self:
        return self._replace(wavenumber=0.0, ripple_sin=0.0, ripple_cos=0.0)

    def differs_from(self, other: Self) -> bool:
        changes = (
            self.gravity / other.gravity - 1.0,
            self.most_acceleration / other.most_acceleration - 1.0,
            self._slowing / other._slowing - 1.0,
            (self.recoil - other.recoil) * other.coupling,
        )
        return max(map(abs, changes)) > DRIFT

    @property
    def length(self) -> float:
        """The equivalent simple pendulum, m."""
        return GRAVITY / self.gravity

    @property
    def arm_length(self) -> float:
        """Of a rotary rig, m. The same pole answers to gravity and to its pivot's motion."""
        return self.coupling * self.length

    @property
    def metre(self) -> float:
        """The change of position that moves the pivot by a metre."""
        return 1.0 / self.arm_length if self.spin else 1.0

    @property
    def spread(self) -> float:
        """What a level pole adds to an arm's inertia, as a part of that. A cart has none."""
        return abs(self.recoil / self.coupling) if self.spin and self.coupling else 0.0

    @property
    def most_acceleration(self) -> float:
        """From rest, with the largest effort."""
        return min(self.gain * self.max_effort, self.ramp or math.inf)

    @property
    def top_speed(self) -> float:
        """Where drag and dry friction balance the largest effort, or the drive's own limit."""
        effort = self.max_effort
        drag = max(self.drag + self.coasting * effort, 0.01)
        return min(max(self.gain * effort - self.friction, 0.0) / drag, self.most_speed or math.inf)

    @property
    def _slowing(self) -> float:
        """How soon the top speed is reached, 1/s, beside the pace of a swing."""
        return self.most_acceleration / max(self.top_speed, 1e-3) + 3.0

    def swing(self, cos: Number, rate: Number, velocity: Number) -> tuple[Number, Number]:
        """Return the pole's momentum p and energy H, without units.

        p = (angle′ + coupling·cos(angle)·x′)/√gravity is the rate that the pole would have if the
        cart stopped dead, so a push does not make it jump. H = p²/2 + cos(angle) − 1 is −2
        hanging at rest, and 0 on the way to standing upright.
        """
        momentum = (rate + self.coupling * cos * velocity) / self.gravity**0.5
        return momentum, 0.5 * momentum * momentum + cos - 1.0

    def centre(self, state: State) -> tuple[float, float]:
        """Return the position and speed that a swinging pole cannot change.

        On a cart they are those of the whole mass. A leaning pole adds spread·sin² to an arm's
        inertia, which then recoils less.
        """
        angle, rate, position, velocity = state
        sin, spread = math.sin(angle), self.spread
        leaning = math.atan(spread**0.5 * sin) / spread**0.5 if spread > 0.0 else sin
        recoiling = self.recoil * math.cos(angle) * rate / (1.0 + spread * sin * sin)
        return position + self.recoil * leaning, velocity + recoiling

    @property
    def throw(self) -> float:
        """How far a falling pole moves a free cart or arm from that position."""
        return self.centre((0.5 * math.pi, 0.0, 0.0, 0.0))[0]

    def effort_for(self, state: tuple[float, ...], acceleration: float) -> float:
        """Return the effort that gives the cart or arm an acceleration over the next period."""
        angle, rate, position, velocity = state
        if self.ramp:
            push = acceleration * self.period / settling(self.drag, self.period)
            return (push + self.drag * velocity) / self.gain
        load, inertia, _ = self._load(math.sin(angle), math.cos(angle), rate, position, velocity)
        return self.effort_to_push(acceleration * inertia + load, velocity)

    def effort_to_swing(self, speed: float) -> float:
        """Return the effort that takes the cart or arm to and fro at a speed, with the pole."""
        drag = self.drag + self.coasting * self.max_effort
        inertia = math.sqrt(1.0 + 0.5 * self.spread)  # between the least and that over a turn
        push = speed * (drag + 2.0 * math.sqrt(self.gravity)) + self.friction
        return inertia * push / self.gain

    def fine_command(self, state: State, effort: float) -> float:
        """Give the drive the acceleration that this effort would, were the rig linear and even."""
        if not self.ramp:
            angle, rate, position, velocity = state
            upright = self.recoil * (self.gravity * angle - self.damping * rate)
            linear = self.gain * effort - self.spring * position - self.drag * velocity - upright
            midway = position + 0.5 * self.period * velocity
            load, inertia, _ = self._load(math.sin(angle), math.cos(angle), rate, midway, velocity)
            push = linear * inertia / (1.0 - self.recoil * self.coupling) + load
            effort = self.effort_to_push(push - velocity * self.rubbing(velocity), velocity)
        return self.creeping_command(state, effort)

    def creeping_command(self, state: State, effort: float) -> float:
        """Return the command for a small effort anywhere, made up for dry friction."""
        steady = (self.spring * state[2] - self._ripple(state[2], 0.0)) / self.gain
        return self.gentle_command(state[3], effort, steady, 0.01 * self.metre)

    def stable_steps(self, span: float) -> int:
        """Return into how many steps `span` seconds must be cut for `step` to be stable."""
        rubs = self.friction * self.coupling > 0.01 * self.gravity
        slowing = self.drag + self.coasting + rubs / FRICTION_TIME
        bare_cart = max(1.0 - self.recoil * self.coupling, 0.1)
        # A heavy pole on a short arm lightens it so briefly that one step could miss that.
        notch = math.sqrt(bare_cart / (self.spread + 1e-9))  # rad from the vertical
        turn = min(WIDEST_TURN, 0.5 * notch)
        return steps_in(span, self.gravity, 0.0 if self.ramp else slowing / bare_cart, turn)

    def step(
        self, state: tuple[Number, ...], effort: Number, dt: float
    ) -> tuple[Number, Number, Number, Number]:
        """Advance (angle, angle rate, position, velocity) by `dt` seconds, by the midpoint rule."""
        if self.ramp:
            return self._servo_step(state, effort, dt)
        angle, rate, position, velocity = state
        trig, half = maths(angle), 0.5 * dt
        sin, cos = trig.sin(angle), trig.cos(angle)
        pole, cart = self.accelerations(sin, cos, rate, velocity, effort, position)
        mid = angle + half * rate
        mid_rate, mid_velocity = rate + half * pole, velocity + half * cart
        pole, cart = self.accelerations(
            trig.sin(mid), trig.cos(mid), mid_rate, mid_velocity, effort, position + half * velocity
        )
        return (
            angle + dt * mid_rate,
            rate + dt * pole,
            position + dt * mid_velocity,
            velocity + dt * cart,
        )

    def accelerations(
        self,
        sin: Number,
        cos: Number,
        rate: Number,
        velocity: Number,
        effort: Number,
        position: Any = 0.0,
    ) -> tuple[Number, Number]:
        """Solve both equations for (angle″, x″), where the drive is a force."""
        load, inertia, free = self._load(sin, cos, rate, position, velocity)
        if self.coasting:
            load = load + self.coasting * abs(effort) * velocity
        cart = (self.gain * effort - load) / inertia
        return free - self.coupling * cos * cart, cart

    def _load(
        self, sin: Number, cos: Number, rate: Number, position: Number, velocity: Number
    ) -> tuple[Number, Number, Number]:
        """Return the terms of inertia·x″ = push − load, and angle″ where x″ is 0."""
        gravity, coupling, damping, _, drag, _, recoil = self[:7]
        free = gravity * sin - damping * rate
        load = velocity * (drag + self.rubbing(velocity))
        if self.wavenumber:
            load = load - self._ripple(position, velocity)
        inertia = 1.0 - recoil * coupling * cos * cos
        if self.spin:
            whirl, spread = sin * cos * velocity, recoil / coupling
            free = free + whirl * velocity
            load = load + self.spring * position + 2.0 * spread * whirl * rate
            inertia = inertia + spread * sin * sin
        return load + recoil * (free * cos - rate * rate * sin), inertia, free

    def _ripple(self, position: Number, velocity: Number) -> Number:
        """Return the ripple, which a period averages away as it nears a pitch."""
        if not self.wavenumber:
            return 0.0 * position
        trig, phase = maths(position), self.wavenumber * position
        swept = self.wavenumber * self.period * velocity
        ripple = self.ripple_sin * trig.sin(phase) + self.ripple_cos * trig.cos(phase)
        mean: Number = ripple * trig.exp(swept * swept / -24.0)
        return mean

    def servo_speed(self, velocity: Number, effort: Number, dt: float) -> Number:
        """Return the velocity of a stepper or speed servo after `dt` seconds."""
        change = (self.gain * effort - self.drag * velocity) * settling(self.drag, dt)
        clip, top = maths(change).clip, self.most_speed or math.inf
        after: Number = clip(velocity + clip(change, -dt * self.ramp, dt * self.ramp), -top, top)
        return after

    def _servo_step(
        self, state: tuple[Number, ...], effort: Number, dt: float
    ) -> tuple[Number, Number, Number, Number]:
        """Step the pole's momentum, which needs the pivot's speed and not its abrupt changes."""
        angle, rate, position, velocity = state
        trig, half, coupling = maths(angle), 0.5 * dt, self.coupling
        midway, end = (self.servo_speed(velocity, effort, span) for span in (half, dt))
        mean = (velocity + 4.0 * midway + end) / 6.0

        def torque(sin: Number, cos: Number, rate: Number, speed: Number) -> Number:
            turning = self.spin * cos * speed - coupling * rate
            change: Number = sin * (self.gravity + speed * turning) - self.damping * rate
            return change

        cos = trig.cos(angle)
        momentum = rate + coupling * cos * velocity
        mid = angle + half * (momentum - coupling * cos * 0.5 * (velocity + midway))
        mid_momentum = momentum + half * torque(trig.sin(angle), cos, rate, velocity)
        cos = trig.cos(mid)
        mid_rate = mid_momentum - coupling * cos * mean
        momentum = momentum + dt * torque(trig.sin(mid), cos, mid_rate, mean)
        angle = angle + dt * mid_rate
        return angle, momentum - coupling * trig.cos(angle) * end, position + dt * mean, end


def settling(drag: float, dt: float) -> float:
    """Return (1 − exp(−drag·dt))/drag within 5 %, in a form that also holds with no drag."""
    half = 0.5 * drag * dt
    span: float = dt / (half + (1.0 + half * half) ** 0.5)
    return span


def steps_in(span: float, gravity: float, slowing: float, turn: float = WIDEST_TURN) -> int:
    """Return how many midpoint steps follow a swing, and a decay of `slowing` 1/s, for a span."""
    pace = max(0.5 * slowing, math.sqrt(abs(gravity)) / turn)
    return min(max(math.ceil(span * pace), 1), MOST_STEPS)


def stored_coefficients(arrays: Arrays, name: str, ranges: list[Any]) -> list[float]:
    """Return the numbers of a policy's model, or raise `InputError`."""
    check_arrays(arrays, {name: (len(ranges),)}, ())
    low, high = np.array(ranges).T
    if not ((low <= arrays[name]) & (arrays[name] <= high)).all():
        raise InputError("the policy's model is not that of a pendulum rig")
    numbers: list[float] = arrays[name].astype(float).tolist()
    return numbers


def perturbed_coefficients(model: Any, rng: np.random.Generator, count: int) -> dict[str, Any]:
    """Return `count` values around each of those coefficients of a model that the gate varies."""
    names = [name for name in PERTURBATION if name in model._fields]
    draws = rng.uniform(-1.0, 1.0, (len(names), count)).astype(np.float32)
    return {
        name: getattr(model, name) * (1.0 + PERTURBATION[name] * draw)
        for name, draw in zip(names, draws, strict=True)
    }

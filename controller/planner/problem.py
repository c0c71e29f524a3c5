"""The swing-up as an optimal control problem, scaled by the model so that all rigs look alike."""

import math
from typing import NamedTuple

import numpy as np

from ..learner import Array
from ..model import FRICTION_TIME, CartPoleModel, Number, maths, wrap
from ..regulator import Regulator

T = dict(
    ep=0.7,
    wS=0.1,
    up=0.1,
    us=3.0,
    nb=1.2,
    hold=0.52,
    hor=11.5,
    wH=0.27,
    wall=1.4,
    cq=0.33,
    q0=4.8,
    eps=0.31,
    top=0.29,
    vs=1.07,
    wx=0.11,
    am=1.7,
    hm=0.65,
    wv=0.25,
    xl=1.05,
    wu=0.03,
    catch=2.0,
    lose=6.0,
    l0=0.78,
    l2=0.6,
    l3=0.24,
    l4=1.55,
    l5=1.1,
    ridge=0.017,
    eta=0.3,
    cap=3.0,
)

# Mirroring the plant flips these features and leaves the others.
MIRROR = np.array([-1.0, 1.0, -1.0, 1.0, -1.0, -1.0])
FEATURE_NAMES = ("sin", "cos", "momentum", "energy", "position", "velocity")


class Scales(NamedTuple):
    """The size of the problem on one rig."""

    position: float  # m that the cart may use
    velocity: float  # m/s that it can reach within them
    effort: float  # the largest that is planned with
    hold: float  # s for which a backup holds its effort

    @classmethod
    def of(cls, model: CartPoleModel, room: float) -> "Scales":
        """Derive the scales from a model and the room on the track, m."""
        natural = math.sqrt(model.gravity)
        position = min(room, T["xl"] * model.length)
        reachable = math.sqrt(1.2 * model.gain * model.max_effort * position)
        velocity = T["vs"] * min(model.top_speed, position * natural, reachable)
        needed = model.drag * velocity + model.friction + T["am"] * velocity * natural
        effort = min(model.max_effort, needed / model.gain)
        return cls(position, max(velocity, 0.01), effort, T["hold"] / natural)


class Problem:
    """Features, costs and one step of look-ahead, for one state or for arrays of them.

    Costs are in units of the pole's natural time 1/√gravity.
    """

    def __init__(self, regulator: Regulator, scales: Scales) -> None:
        self.regulator = regulator
        self.model = model = regulator.model
        self.scales = scales
        stiffness = model.drag + (1.0 / FRICTION_TIME if model.friction > 0.1 else 0.0)
        self._substeps = max(2, math.ceil(scales.hold * stiffness / 1.9))
        self._discount = math.exp(-T["hold"] / T["hor"])
        # How far from the pole's stable path the quadratic term reaches, in rad.
        unstable = np.array([1.0, model.gravity**-0.5, 0.0, model.coupling * model.gravity**-0.5])
        self._reach = math.sqrt(unstable @ regulator.spread() @ unstable)
        self._fine = T["eps"] * (min(self._reach, 0.4) / 0.25) ** T["ep"]
        self.worst_value = T["cap"] * T["hor"]

    def features(self, state: tuple[Number, ...]) -> tuple[Number, ...]:
        """Return what the kernel measures distance in; see `FEATURE_NAMES`.

        The value has a narrow valley along H = 0, so that is where the energy is stretched.
        """
        angle, rate, position, velocity = state
        m = maths(angle)
        cos = m.cos(angle)
        momentum, energy = self.model.swing(cos, rate, velocity)
        return (
            m.sin(angle),
            cos,
            m.maximum(m.minimum(momentum, 2.8), -2.8),
            0.5 * m.asinh(m.minimum(energy, 1.5) / self._fine),
            m.maximum(m.minimum(position / self.scales.position, 1.15), -1.15),
            m.maximum(m.minimum(velocity / self.scales.velocity, 1.3), -1.3),
        )

    def cost(self, state: tuple[Number, ...], effort: Number) -> Number:
        """Return the cost of a unit of time: 1, so as to hurry, plus the distance from upright."""
        angle, rate, position, velocity = state
        m = maths(angle)
        cos = m.cos(angle)
        energy = self.model.swing(cos, rate, velocity)[1]
        off_centre = abs(position) / self.scales.position
        cost: Number = (
            1.0
            + (1.0 - T["wH"]) * 0.5 * (1.0 - cos)
            + T["wH"] * 0.5 * (energy * energy + 0.01) ** 0.5
            + T["wS"] * m.asinh(abs(energy) / (0.2 * self._fine))
            + T["wx"] * m.minimum(off_centre, 2.0) ** 2
            + T["wall"] * m.minimum((m.maximum(off_centre - 0.8, 0.0) / 0.3) ** 2, 2.0)
            + T["wv"]
            * m.minimum(3.0 * m.maximum(abs(velocity) / self.scales.velocity - 1.0, 0.0), 1.0)
            + T["wu"] * effort * effort
        )
        return cost

    def look_ahead(
        self, state: tuple[Number, ...], effort: Number
    ) -> tuple[Number, Number, tuple[Number, ...]]:
        """Hold an effort, and return (c, w, z) of Q = c + w·V(z), with V the kernel value.

        Near upright a Gaussian window hands V over to the quadratic value, which is exact there.
        """
        for _ in range(self._substeps):
            state = self.model.step(state, effort, self.scales.hold / self._substeps)
        strain = self.regulator.strain((wrap(state[0]), *state[1:]))
        window = maths(strain).exp(strain / -T["q0"])
        cost = T["hold"] * self.cost(state, effort) + self._discount * window * T["cq"] * strain
        return cost, self._discount * (1.0 - window), self.features(state)

    def spread(self, count: int, rng: np.random.Generator) -> Array:
        """Return states as columns, spread evenly over energy and phase, and denser near H = 0.

        Any leading part of them is spread evenly too.
        """
        steps = 1.1347241384 ** -np.arange(1.0, 6.0)  # the root of x⁶ = x + 1 fills five dimensions
        draws = (rng.random(5) + np.arange(count)[:, None] * steps) % 1.0
        level, phase, position, velocity, kind = draws.T
        near = kind < T["top"]
        energy = np.where(
            near, T["nb"] * self._fine * (2.0 * level - 1.0), (2.0 + T["hm"]) * level - 2.0
        )
        swing = np.sin(math.tau * phase)
        swing = np.where(near, swing, 0.5 * swing + np.arcsin(swing) / math.pi)
        angle = wrap(math.pi + swing * np.arccos(np.clip(-1.0 - energy, -1.0, 1.0)))
        momentum = np.sqrt(np.maximum(2.0 * (energy + 1.0 - np.cos(angle)), 0.0))
        momentum *= np.sign(np.cos(math.tau * phase))
        position = 1.1 * self.scales.position * (2.0 * position - 1.0)
        velocity = 1.1 * self.scales.velocity * (2.0 * velocity - 1.0)
        rate = momentum * self.model.gravity**0.5 - self.model.coupling * np.cos(angle) * velocity
        upright = T["us"] * np.linalg.cholesky(self.regulator.spread()) @ (2.0 * draws.T[:4] - 1.0)
        limits = np.array(
            [
                1.0,
                2.0 * self.model.gravity**0.5,
                1.1 * self.scales.position,
                1.1 * self.scales.velocity,
            ]
        )[:, None]
        upright = np.clip(upright, -limits, limits)
        states = np.where(kind > 1.0 - T["up"], upright, [angle, rate, position, velocity])
        return states.astype(np.float32)

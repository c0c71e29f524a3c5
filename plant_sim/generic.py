"""Plants that name no mechanism, each given by its equations, as in-process `Plant`s."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from ..controller.contracts.errors import PlantError
from ..controller.contracts.layout import State
from ..controller.contracts.plant import Plant, PlantInfo, Sample

SUBSTEPS = 4
NOISE = 1e-3  # sd of each reading, of half its range
SCATTER = 0.03  # of half its range, by which a seed moves each coordinate's start


@dataclass(frozen=True)
class Equations:
    """The truth about a plant, and what it tells."""

    derivative: Callable[..., State]  # of the signals and the command
    start: Mapping[str, float]  # by signal, in their order
    bounds: Mapping[str, tuple[float, float]]  # a signal that has none wraps
    goal: Mapping[str, float]
    rates: Mapping[str, str] = field(default_factory=dict)


def _reactor(left: float, kelvin: float, u: float) -> State:
    reacting = 7.2e10 * math.exp(-8750.0 / kelvin) * left
    jacket = 300.0 + 15.0 * u
    return 1.0 - left - reacting, 350.0 - kelvin + 209.0 * reacting + 2.09 * (jacket - kelvin)


def _crane(x: float, v: float, sway: float, rate: float, u: float) -> State:
    push = 4.0 * u - 1.5 * v
    return v, push, rate, -(9.81 * math.sin(sway) + push * math.cos(sway)) / 0.6 - 0.05 * rate


# The learner's constants were chosen with these at hand, beside `pilco` and `qube`.
TUNED_ON = {
    # The command turns the beam.
    "ball-on-beam": Equations(
        lambda x, v, tilt, u: (v, 2.86 * x * u * u - 7.0 * math.sin(tilt), 2.0 * u),
        {"ball": -0.25, "speed": 0.0, "tilt": 0.0},
        {"ball": (-0.5, 0.5), "speed": (-2.0, 2.0), "tilt": (-0.4, 0.4)},
        {"ball": 0.1},
        {"speed": "ball"},
    ),
    # A mass on a hardening spring, which takes half of the drive to hold out.
    "spring": Equations(
        lambda x, v, u: (v, 18.0 * u - 12.0 * x - 20.0 * x**3 - 0.3 * v),
        {"stretch": 0.0, "speed": 0.0},
        {"stretch": (-1.0, 1.0), "speed": (-6.0, 6.0)},
        {"stretch": 0.5},
        {"speed": "stretch"},
    ),
    # A pump fills one tank, which drains through a second. It is slow, and cannot draw water out.
    "two-tanks": Equations(
        lambda upper, lower, u: (
            0.2 * (1.0 + u) - 0.3 * max(upper, 0.0) ** 0.5,
            0.3 * max(upper, 0.0) ** 0.5 - 0.28 * max(lower, 0.0) ** 0.5,
        ),
        {"upper": 0.3, "lower": 0.25},
        {"upper": (0.0, 1.0), "lower": (0.0, 1.0)},
        {"lower": 0.65},
    ),
    # A buckled beam is to be held straight. The drive is too weak to get there without a run-up.
    "double-well": Equations(
        lambda x, v, u: (v, 10.0 * x - 10.0 * x**3 - 0.5 * v + 3.0 * u),
        {"bend": -1.0, "speed": 0.0},
        {"bend": (-2.0, 2.0), "speed": (-6.0, 6.0)},
        {"bend": 0.0},
        {"speed": "bend"},
    ),
    # A motor turns a load through a soft shaft.
    "soft-shaft": Equations(
        lambda motor, spin, load, rate, u: (
            spin,
            30.0 * u - 4.0 * spin + 40.0 * (load - motor),
            rate,
            60.0 * (motor - load) - 0.2 * rate,
        ),
        {"motor": -0.8, "spin": 0.0, "load": -0.8, "rate": 0.0},
        {"motor": (-1.5, 1.5), "spin": (-8.0, 8.0), "load": (-1.5, 1.5), "rate": (-8.0, 8.0)},
        {"load": 0.7},
        {"spin": "motor", "rate": "load"},
    ),
    # A cooled exothermic reactor, a minute to the second. Its goal is unstable: it can run away.
    "reactor": Equations(
        _reactor,
        {"reactant": 0.85, "kelvin": 324.0},
        {"reactant": (0.0, 1.0), "kelvin": (290.0, 400.0)},
        {"kelvin": 350.0},
    ),
    # A trolley carries a hanging load to a place, where it must not sway.
    "crane": Equations(
        _crane,
        {"trolley": -0.6, "speed": 0.0, "sway": 0.0, "sway_rate": 0.0},
        {"trolley": (-1.0, 1.0), "speed": (-2.0, 2.0), "sway_rate": (-6.0, 6.0)},
        {"trolley": 0.5, "sway": 0.0},
        {"speed": "trolley", "sway_rate": "sway"},
    ),
    # A flywheel, too weak to lift its pendulum at once, swings it up and balances it.
    "reaction-wheel": Equations(
        lambda lean, rate, wheel, u: (
            rate,
            30.0 * math.sin(lean) - 0.1 * rate - 12.0 * u + 0.02 * wheel,
            300.0 * u - 0.5 * wheel,
        ),
        {"lean": math.pi, "lean_rate": 0.0, "wheel": 0.0},
        {"lean_rate": (-20.0, 20.0), "wheel": (-300.0, 300.0)},
        {"lean": 0.0},
        {"lean_rate": "lean"},
    ),
}


# These were written after that.
UNSEEN = {
    # A ship that is unstable on a straight course is to take a new heading.
    "ship": Equations(
        lambda heading, turn, u: (turn, 0.6 * turn - 3.0 * turn**3 + 1.2 * u),
        {"heading": -0.5, "turn": 0.0},
        {"heading": (-1.2, 1.2), "turn": (-1.5, 1.5)},
        {"heading": 0.5},
        {"turn": "heading"},
    ),
    # Prey and predators circle for ever, unless the predators are culled or fed.
    "predators": Equations(
        lambda prey, hunters, u: (prey * (1.5 - hunters), hunters * (prey - 1.0 + 0.8 * u)),
        {"prey": 1.0, "predators": 1.2},
        {"prey": (0.1, 3.0), "predators": (0.2, 3.5)},
        {"prey": 1.3},
    ),
    # A fan, which takes time to change its speed, floats a ball in a tube.
    "floating-ball": Equations(
        lambda height, v, fan, u: (
            v,
            9.81 * ((fan - v / 4.0) ** 2 - 1.0),
            4.0 * (1.0 + 0.3 * u - fan),
        ),
        {"height": 0.5, "speed": 0.0, "fan": 1.0},
        {"height": (0.0, 1.6), "speed": (-2.0, 2.0), "fan": (0.6, 1.4)},
        {"height": 1.1},
        {"speed": "height"},
    ),
}
PLANTS = TUNED_ON | UNSEEN


class GenericPlant(Plant):
    """Runs in lockstep, and cannot be reset."""

    def __init__(self, name: str, equations: Equations | None = None) -> None:
        self._name, self._equations = name, equations or PLANTS[name]

    def connect(self, period: float, lockstep: bool, seed: int) -> PlantInfo:
        """Start afresh from `seed`."""
        plant, self._rng = self._equations, np.random.default_rng([seed, 1])
        info = PlantInfo(
            self._name,
            period,
            tuple(plant.start),
            mechanism="generic",
            bounds=plant.bounds,
            goal=plant.goal,
            wraps=tuple(name for name in plant.start if name not in plant.bounds),
            rates=plant.rates,
        )
        self._halves = np.array([signal.half_range for signal in info.layout.signals])
        moved = self._halves * [name not in plant.rates for name in plant.start]
        self._state = list(plant.start.values()) + SCATTER * moved * self._rng.uniform(
            -1, 1, len(moved)
        )
        self._period, self._seq, self._u, self._armed = period, 0, 0.0, False
        return info

    def receive(self, timeout: float) -> Sample:
        """Return a noisy reading, with the truth for the score."""
        noise = NOISE * self._halves * self._rng.normal(size=len(self._state))
        values, truth = tuple((self._state + noise).tolist()), tuple(self._state.tolist())
        return Sample(
            self._seq, self._seq * self._period, values, self._u, self._armed, truth=truth
        )

    def arm(self) -> None:
        """Let commands through."""
        self._armed = True

    def drive(self, seq: int, u: float) -> None:
        """Advance by one period, with the midpoint rule."""
        self._seq, self._u = self._seq + 1, u if self._armed else 0.0
        derivative, dt = self._equations.derivative, self._period / SUBSTEPS
        for _ in range(SUBSTEPS):
            middle = self._state + 0.5 * dt * np.array(derivative(*self._state.tolist(), self._u))
            self._state = self._state + dt * np.array(derivative(*middle.tolist(), self._u))

    def reset(self, state: Mapping[str, float]) -> None:
        """Refuse, as its `info` says."""
        raise PlantError(f"{self._name} cannot be reset")

    def stop(self) -> None:
        """Zero the drive and disarm."""
        self._armed, self._u = False, 0.0

    def close(self) -> None:
        """Zero the drive and disarm."""
        self.stop()

"""All that the node and the learners ask of a kind of plant. The wiring picks one by `info`."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from .balancing import Balancing
from .cost import Demands
from .dynamics import Balancer, Dynamics, Objective
from .layout import State
from .numbers import Arrays
from .plant import PlantInfo

# The `Dynamics` that this mechanism itself made, whose type only the mechanism knows.
OwnModel = Any
STRETCH_READINGS = 4
USUAL_DEADBAND = 0.05


class Stretch(Protocol):
    """The give between a motor's encoder and the part that it drives."""

    def __call__(self, sent: Sequence[float], readings: Sequence[float]) -> float:
        """Return how far the newest of `STRETCH_READINGS` is ahead. Both come newest first."""


class Identifier(Protocol):
    """Keeps a model up to date, sample by sample, in bounded memory."""

    changed: bool  # the last refit found that the plant is no longer what it was

    def add(self, reading: Sequence[float] | None, u: float, follows: bool) -> bool:
        """Take a reading, or None for a distrusted one, and the command that came before it.

        `follows` says that it came one period after the last. Returns whether it has refitted.
        """

    @property
    def model(self) -> Dynamics | None:
        """The model, once the data determine it."""

    @property
    def stretch(self) -> Stretch | None:
        """What the data show between the driven part and its sensor, if anything."""

    @property
    def mismatch(self) -> str | None:
        """What the data show to be wired wrongly, if anything."""


class Explorer(Protocol):
    """Moves a plant that is not yet known, so that its samples determine the model."""

    elapsed: float  # s

    def act(self, state: State) -> float:
        """Return the next command."""

    def has_learned(self, model: OwnModel | None) -> bool:
        """Say whether there is a model, and enough data behind it."""


class DriveRange(NamedTuple):
    """What the motion so far leaves open about a drive that has no model yet."""

    weakest: float = 0.0  # its acceleration at full command
    strongest: float = math.inf
    delay: float = 0.0  # s, the likeliest
    impulse: float = 0.0  # s, the integral of all its commands, each less `USUAL_DEADBAND`


class Belief(NamedTuple):
    """What the safety layer acts on. After a fault it may differ from what the sensors say."""

    state: State
    ahead: State  # when a command sent now takes effect; without a model, the same as `state`
    model: OwnModel | None  # one that this plant's samples have confirmed
    sent: Sequence[float]  # the latest commands, newest first
    direction: float = 1.0  # -1 if the drive acts backwards
    doubt: float = 0.0  # the rms error with which the model predicts the driven coordinate
    drive: DriveRange = DriveRange()
    hidden: int | None = None  # the coordinate whose sensor is taken for dead


class Stopping(Protocol):
    """Tells the guard whether the plant could still be kept within its limits."""

    @property
    def bound(self) -> float:
        """How far from its centre the steered coordinate may go, if there is one."""

    def threats(self, state: State) -> Sequence[float]:
        """Return the sign of the command that heads for each limit in reach, likeliest first.

        It is called once a tick, before `overrun`.
        """

    def overrun(self, side: float, u: float, belief: Belief) -> float:
        """Return how far past one limit the plant would get after a tick of `u` and braking."""

    def brake(self, belief: Belief, left: float) -> float | None:
        """Return a command that ends the run safely within `left` seconds, or None to cut.

        With no time left it is asked only on a sound rig, or one whose dead sensor is known.
        """


class Observer(Protocol):
    """What the estimator needs to know of a mechanism whose samples may lack its speeds."""

    @property
    def driven(self) -> int:
        """The index of the coordinate that the drive pushes."""

    @property
    def part(self) -> str:
        """What a user calls the part that the drive pushes."""

    @property
    def quickest(self) -> float:
        """The greatest acceleration that any supported drive gives that coordinate's sensor."""

    def units(self, model: OwnModel | None) -> State:
        """Return the change of each signal that matters as much as a radian of the pole."""

    def correct(
        self,
        model: OwnModel | None,
        predicted: State,
        errors: Sequence[float],
        span: float,
        heed: float,
        noise: Sequence[float],
    ) -> list[float]:
        """Correct a prediction over `span` seconds by the errors of its coordinates alone.

        `heed`, at most 1, scales how closely the driven coordinate follows its reading. `noise`
        is each signal's recent mean square error.
        """

    def infer(
        self, model: OwnModel, predicted: State, corrected: Sequence[float], hidden: int
    ) -> State:
        """Correct a coordinate that is not read, by what the corrections of the others imply."""

    def pinned(self, model: OwnModel, before: State, predicted: State) -> State:
        """Return what a prediction would have been with the driven coordinate held fast."""

    def offset_error(self, model: OwnModel, state: Sequence[float], predicted: State) -> float:
        """Return by how much one correction says that the angle's offset should move, rad."""


class Mechanism(Protocol):
    """Makes the parts that depend on the kind of plant. It is immutable, and goes into jobs."""

    @property
    def info(self) -> PlantInfo:
        """The plant."""

    @property
    def default_box(self) -> State:
        """How far from the goal each signal may go, for learners that need a box."""

    @property
    def demands(self) -> Demands:
        """What its plans must respect."""

    @property
    def observer(self) -> Observer | None:
        """For the estimator; None where each sample is the whole state and is taken as read."""

    @property
    def balancing(self) -> Balancing:
        """The constants with which its goal is kept."""

    def within(self, box: State | None) -> Self:
        """Return the mechanism for a learner that is reset outside a box."""

    # Sensing and safety

    def identifier(self, has_speeds: bool) -> Identifier | None:
        """Return a new identifier, if the plant has a model."""

    def stopping(self, margin: float, limit: float) -> Stopping | None:
        """Return what the guard needs, if the plant has limits. Commands are within ±`limit`."""

    def centring(self, model: OwnModel | None, state: State) -> tuple[float, bool]:
        """Return the command that brings the drive to rest at its centre, and whether it is."""

    def park(self, model: OwnModel, state: State) -> float | None:
        """Return the command that brings the plant gently to rest, or None once it is."""

    # Learning

    def explorer(self, rng: np.random.Generator) -> Explorer:
        """Return a new explorer. Raises `InputError` if the plant has no model to learn."""

    def regulator(self, model: OwnModel) -> Balancer:
        """Solve the model's Riccati equation at the goal."""

    def swing_up(self, model: OwnModel, state: State, rehearsing: bool = False) -> float | None:
        """Return the classical law's effort toward the goal, or None where it has none.

        When `rehearsing` it only shows the model wide swings, and stays well short of the goal.
        """

    def objective(self, model: OwnModel) -> Objective:
        """Pose the problem of reaching the goal on a model."""

    def why_hopeless(self, nearest: float) -> str | None:
        """Say why no policy reaches the goal, if rollouts came no nearer than this distance."""

    def read_objective(self, arrays: Arrays) -> Objective:
        """Undo `Objective.arrays`, with this run's cost function, or raise `InputError`."""

    def read_dynamics(self, arrays: Arrays) -> Dynamics:
        """Undo `Dynamics.arrays`, or raise `InputError`."""

"""What the node needs from a learner. Subclass `Learner`; only `act` is required."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from .dynamics import Dynamics
from .layout import State
from .mechanism import Mechanism
from .numbers import Array, Arrays
from .plant import PlantInfo


@dataclass(frozen=True)
class Policy:
    """What a learner has learned, with the plant that it was learned on."""

    learner: str
    info: PlantInfo
    arrays: Arrays


@dataclass(frozen=True)
class Task:
    """What a learner is told before the first tick."""

    info: PlantInfo
    rng: np.random.Generator  # its only source of chance, so that a seed gives one run
    box: State | None = None  # the plant is reset where a signal is further from its goal
    policy: Arrays | None = None  # to start from
    frozen: bool = False  # act on the policy; `learn` is never called
    mechanism: Mechanism = field(kw_only=True)  # makes what a model-based learner needs


class Observation(NamedTuple):
    """The estimate for one tick. States follow `PlantInfo.state_names`, angles wrapped."""

    state: State
    ahead: State  # predicted for the moment at which this tick's command takes effect
    model: Dynamics | None = None  # identified from the samples, once they determine it
    testing: bool = False  # learning is over or frozen: act on the policy, do not explore
    target: float = 0.0  # the set-point of `position`
    t: float = 0.0  # s of plant time since the run began
    u: float = 0.0  # the last command that the plant accepted, which safety may have changed
    still: float = 0.0  # s for which the sensor of a pendulum rig's driven part has not changed


class Transition(NamedTuple):
    """One period of the plant. It never spans a reset, a gap or a distrusted sample."""

    state: State
    u: float  # as the plant applied it
    next_state: State


class Job(NamedTuple):
    """Heavy work for the worker process. `work` must pickle, and be deterministic."""

    work: Callable[[], Arrays]
    ticks: int  # in lockstep, the result is installed this many ticks after it was asked for


class Progress(NamedTuple):
    """What to tell the user."""

    stage: str  # such as "exploring"
    fraction: float | None = None  # of the learning, where its length is known


class Report(NamedTuple):
    """What a learner says about the result of a job."""

    message: str = ""  # told to the user and logged, if not empty
    metrics: Mapping[str, float] = {}  # logged, and plotted over time


class Learner(Protocol):
    """Proposes commands and learns from what followed. It has no clock and does no I/O.

    An exception from any method ends the run with a fault, motor off. Raise `PlantError` to give
    up on a plant, with the reason.
    """

    name: str = "custom"
    needs_box: bool = False  # learns near upright only, so it gets a default state box
    uses_model: bool = False  # wants `Observation.model` even where safety needs none

    def start(self, task: Task) -> None:
        """Prepare for a run. Raise `InputError` if the plant or the policy does not fit."""
        return

    def known_model(self) -> Dynamics | None:
        """Return a model for the guard, where the mechanism identifies none by itself.

        Called after `start` and after each `install`.
        """
        return None

    def adapt(self, model: Dynamics) -> None:
        """Take a new `Observation.model`, between two ticks. Called also when frozen."""
        return

    def act(self, observation: Observation) -> float:
        """Propose a command in [-1, 1]. The plant is waiting, so be quick."""
        raise NotImplementedError

    def learn(self, transition: Transition) -> None:
        """Learn from one period. Called after the command has left."""
        return

    def next_job(self) -> Job | None:
        """Ask for heavy work. Called after each tick of learning on which no job is running."""
        return None

    def install(self, result: Arrays) -> Report:
        """Take the result of the last job, between two ticks. A failed job has none."""
        return Report()

    @property
    def trained(self) -> bool:
        """Whether learning is over, so that the closing policy test can start."""
        return False

    def progress(self) -> Progress:
        """Say what is going on. Called every tick."""
        return Progress("running")

    def policy(self) -> Arrays | None:
        """Return what `Task.policy` needs to carry on, or None if nothing is learned yet."""
        return None

    def critic(self) -> Arrays | None:
        """Return a cheap copy of the critic, for `read_critic` to draw in another process."""
        return None

    @staticmethod
    def read_critic(critic: Arrays, states: Array) -> tuple[Array, Array]:
        """Return the critic's value at each row of `states`, and its sample states as rows."""
        return np.zeros(len(states)), states[:0]

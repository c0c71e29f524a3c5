"""A model of a plant, and the optimal control problem that is posed on it.

A state is a tuple in the order of the plant's layout. Its entries are floats for one state, or
arrays for many. An *effort* is what is left of a command after the drive's own flaws.
"""

from typing import Protocol, Self

import numpy as np

from .layout import State
from .numbers import Array, Number


class Dynamics(Protocol):
    """An immutable model, identified from the plant's samples."""

    @property
    def delay(self) -> float:
        """Ticks from a command to its effect, not always whole."""

    @property
    def offset(self) -> float:
        """What an angle's sensor reads where the angle is 0, rad."""

    @property
    def max_effort(self) -> float:
        """The effort that full drive gives in both directions."""

    @property
    def even(self) -> Self:
        """The same without any ripple along the travel, which `fine_command` makes up for."""

    def effort(self, u: float) -> float:
        """Return the effort that a command gives."""

    def command(self, effort: float) -> float:
        """Return the command that gives an effort. No effort is exactly zero."""

    def fine_command(self, state: State, effort: float) -> float:
        """Return the command for a small effort near the goal, made up for dry friction."""

    def step(self, state: tuple[Number, ...], effort: Number, dt: float) -> tuple[Number, ...]:
        """Advance by `dt` seconds under a constant effort. Angles are not wrapped."""

    def stable_steps(self, span: float) -> int:
        """Return into how many steps `span` seconds must be cut for `step` to be stable."""

    def perturbed(self, rng: np.random.Generator, count: int) -> Self:
        """Return a model that steps each of `count` states as a slightly different plant."""

    def differs_from(self, other: Self) -> bool:
        """Say whether a policy that was solved for `other` should be solved again."""

    def parameters(self) -> dict[str, float]:
        """Return the named parameters, for the log."""

    def arrays(self) -> dict[str, Array]:
        """Return the model in the form that a policy holds."""


class Balancer(Protocol):
    """The quadratic value of a model near the goal, and the linear law that attains it."""

    def level(self, state: tuple[Number, ...]) -> Number:
        """Return sᵀ·P·s, scaled so that the law nears its limits on the level set of 1."""

    def effort(self, state: tuple[Number, ...]) -> Number:
        """Return −K·s."""


class Objective(Protocol):
    """What a critic is the value of. It is immutable, and holds every constant that it uses."""

    @property
    def dynamics(self) -> Dynamics:
        """The model that it looks ahead through."""

    @property
    def regulator(self) -> Balancer:
        """The law that takes over near the goal."""

    @property
    def catch_levels(self) -> tuple[float, float]:
        """The regulator's levels below which it takes over, and above which it lets go."""

    @property
    def feature_names(self) -> tuple[str, ...]:
        """The names of `features`."""

    @property
    def first_widths(self) -> Array:
        """The kernel's squared width along each feature, before any evidence."""

    @property
    def mirror(self) -> Array | None:
        """What the plant's symmetry does to each feature, if it has one."""

    @property
    def largest_effort(self) -> float:
        """The largest that is planned with."""

    @property
    def hold(self) -> float:
        """Seconds for which `look_ahead` holds its effort."""

    @property
    def horizon(self) -> float:
        """The value of a state from which the goal is never reached, roughly."""

    def features(self, state: tuple[Number, ...]) -> tuple[Number, ...]:
        """Return what the kernel measures distance in."""

    def look_ahead(
        self, state: tuple[Number, ...], effort: Number
    ) -> tuple[Number, Number, tuple[Number, ...]]:
        """Hold an effort, and return (c, w, z) of Q = c + w·V(z), with V the kernel value."""

    def spread_states(self, count: int, rng: np.random.Generator) -> Array:
        """Return states to back up, as columns. Any leading part of them is spread evenly too."""

    def scatter_states(self, near: Array, rng: np.random.Generator) -> Array:
        """Return states near the given columns."""

    def start_states(self, count: int, rng: np.random.Generator) -> Array:
        """Return states, as columns, from which a policy has to reach the goal."""

    def following(self, dynamics: Dynamics) -> Self:
        """Return the same objective, looking ahead through a newer model."""

    def arrays(self) -> dict[str, Array]:
        """Return the objective and its model in the form that a policy holds."""

"""The size of the swing-up on one rig, by which all rigs are made to look alike."""

import math
from typing import Any, NamedTuple

import numpy as np

from ...feedback.regulator import Regulator
from .energy_pump import SHORT_ARM
from .tuning import Terms


class Scales(NamedTuple):
    """The size of the problem on one rig. On a rotary arm or a pendulum, each m is a rad."""

    position: float  # m that the driven coordinate may use
    velocity: float  # m/s that it can reach within them
    effort: float  # the largest that is planned with
    hold: float  # s
    energy: float  # how near H must be to 0 for a catch

    @classmethod
    def of(cls, model: Any, regulator: Regulator, position: float, terms: Terms) -> "Scales":
        """Derive the scales from a model, its regulator, and the room for its driven coordinate."""
        natural = math.sqrt(model.gravity)
        reachable = math.sqrt(1.2 * model.most_acceleration * position)
        # From faster than a swing can reach, a weak drive is doomed to pass the wall. Those states'
        # huge values would swamp the fit of all others.
        in_a_swing = model.most_acceleration / natural
        # An arm that turns faster than its pole swings flings it out harder than gravity pulls.
        # A short one moves its pivot so little that it needs some of that, too.
        unflung = natural * max(1.0, SHORT_ARM / model.coupling) if model.spin else math.inf
        fastest = min(model.top_speed, position * natural, reachable, in_a_swing, unflung)
        velocity = max(fastest, 0.01)
        # Angle plus momentum is the part of the state that grows as the pole falls.
        spread = regulator.spread()
        falling = np.array([1.0, 1.0 / natural, 0.0, model.coupling / natural])[: len(spread)]
        catchable = math.sqrt(falling @ spread @ falling)
        energy = 0.27 * min(catchable, 0.4) ** 0.45
        return cls(position, velocity, 1.0, 1.0, energy).suiting(model, terms)

    def suiting(self, model: Any, terms: Terms) -> "Scales":
        """Return these scales with the effort and the hold for a model."""
        natural = math.sqrt(model.gravity)
        effort = min(model.max_effort, model.effort_to_swing(self.velocity))
        return self._replace(effort=effort, hold=terms.hold / natural)

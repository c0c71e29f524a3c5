"""The safety layer: every command on its way to the motor, and the braking that ends a run."""

import math

from ..contracts.mechanism import Mechanism
from ..contracts.records import Intervention
from ..sensing.senses import Senses
from .guard import Guard
from .limits import limit_command
from .settings import SafetySettings
from .whirl import WhirlGuard

LONGEST_BRAKING = 0.9  # s, so that the drive is off within a second
LONGEST_PARKING = 15.0  # s


class SafetyLayer:
    """Acts on what the senses believe, which after a fault may not be what the sensors say."""

    def __init__(self, mechanism: Mechanism, settings: SafetySettings, senses: Senses) -> None:
        self._senses, self._limit, self._period = senses, settings.limit, mechanism.info.period
        self._max_change = settings.slew * self._period if settings.slew else math.inf
        self._stopping = stopping = mechanism.stopping(settings.margin, settings.limit)
        self._guard = (
            None if stopping is None else Guard(stopping, mechanism.info.layout, settings.limit)
        )
        self.bound = math.inf if stopping is None else stopping.bound
        self._whirl = WhirlGuard(mechanism.info)
        self._braked = 0.0  # s

    def filter(self, proposed: float, last: float) -> tuple[float, tuple[Intervention, ...]]:
        """Make a proposal safe, and name what that took."""
        senses = self._senses
        belief = senses.belief
        if self._stopping and (belief.direction < 0.0 or belief.hidden is not None):
            # The learner does not know, and would only speed it up.
            proposed = self._stopping.brake(belief, LONGEST_BRAKING) or proposed
        calm = self._whirl.filter(proposed, senses.ahead, senses.model)
        u, interventions = limit_command(calm, last, self._limit, self._max_change)
        if calm is not proposed:
            interventions += ("whirl",)
        safe = self._guarded(u)  # last, because braking must not wait for the slew limit
        return safe, interventions if safe == u else (*interventions, "guard")

    def brake(self, trusting: bool) -> float | None:
        """Return this tick's command at the end of a run, or None once the drive should be cut.

        That takes more than a second only where nothing else is safe, and then only while
        `trusting` the rig or knowing which of its sensors is dead.
        """
        left, self._braked = LONGEST_BRAKING - self._braked, self._braked + self._period
        if self._stopping is None or not self._senses.has_driven:
            return None  # a hand may be on a rig that has not moved yet
        belief = self._senses.belief
        may_go_on = trusting or belief.hidden is not None
        overdue = left <= (-LONGEST_PARKING if may_go_on else 0.0)
        u = None if overdue else self._stopping.brake(belief, left)
        if u is None or not math.isfinite(u):
            return None
        return self._guarded(max(-self._limit, min(self._limit, u)))

    def _guarded(self, u: float) -> float:
        return u if self._guard is None else self._guard.filter(u, self._senses.belief)

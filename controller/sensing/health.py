"""Notices that a rig has stopped doing what its model predicts, and names the cause if it can.

Noticing is a prediction that misses by more than its own noise. That alone ends no run, since a
knock, wear or a changed pole do the same and the model learns them. A cause is named only when
supposing it explains the readings far better. Until then, safety follows the likeliest account.
"""

from ..contracts.mechanism import Belief, Observer
from .early_health import EarlyHealth
from .estimator import Estimator
from .findings import ANGLE_BACKWARDS, ANGLE_STILL, BACKWARDS, STILL
from .frozen import Frozen
from .suspects import (
    LIKELY,
    SURPRISED,
    Jammed,
    LongMirrored,
    Mirrored,
    Reversed,
    Suspect,
    Upturned,
    misfit_of,
)

RUNAWAY = (ArithmeticError, ValueError)  # of an account that is wrong, or follows wild readings


class Health:
    """Call `check` after each update of the estimator."""

    def __init__(self, estimator: Estimator, observer: Observer) -> None:
        self._estimator, self._filter = estimator, estimator.filter
        self._driven, self._angle = observer.driven, self._filter.layout.angles[0]
        self._observer, self._part = observer, observer.part
        self.restart()

    def restart(self) -> None:
        """Forget the motion so far, because the plant has jumped to another state."""
        estimator, backwards = self._estimator, BACKWARDS.format(self._part)
        self._suspects: list[Suspect] = [
            Reversed(estimator, self._driven, backwards),
            Frozen(estimator, self._angle, ANGLE_STILL),
        ]
        if self._driven != self._angle:
            dead = Frozen(estimator, self._driven, STILL.format(self._part))
            self._suspects += [
                Mirrored(estimator, self._angle, ANGLE_BACKWARDS),
                Upturned(estimator, self._angle, ANGLE_BACKWARDS),
                Mirrored(estimator, self._driven, backwards),
                LongMirrored(estimator, self._driven, backwards),
                Jammed(estimator, self._driven, dead.finding, resembles=dead),
                dead,
            ]
        self._control = Suspect(estimator, self._driven, "")
        self._likeliest: Suspect | None = None
        self._early = EarlyHealth(estimator, self._observer)

    @property
    def is_suspicious(self) -> bool:
        """Whether the readings are too doubtful to learn from."""
        if self._filter.model is None:
            return self._early.is_suspicious
        return self._likeliest is not None

    def belief(self) -> Belief:
        """Return the likeliest account of the rig."""
        tracker, suspect, early = self._filter, self._likeliest, self._early
        if tracker.model is None:
            state, drive = early.state, early.response.range
            hidden = self._driven if early.is_unseen else None
            return Belief(state, state, None, tracker.sent, early.direction, 0.0, drive, hidden)
        state, direction = self._estimator.state, 1.0
        if suspect is not None:
            state, direction = suspect.state, suspect.direction
        ahead, doubt = tracker.ahead(state, direction), tracker.noise[self._driven] ** 0.5
        # In a sound potentiometer's dead zone the estimator is blind as well.
        hidden = self._angle if self._estimator.blind and suspect and suspect.proof >= 1.0 else None
        return Belief(state, ahead, tracker.model, tracker.sent, direction, doubt, hidden=hidden)

    def check(self, ticks: int, follows: bool) -> str | None:
        """Return the fault that the data establish, if any, by a sample `ticks` after the last."""
        estimator = self._estimator
        if self._filter.model is None:
            return self._early.check(ticks, follows)
        if estimator.errors:
            misfit = misfit_of(estimator, estimator.errors)
            if misfit > SURPRISED:
                try:
                    misfit = max(min(misfit, self._control.follow(ticks)), SURPRISED + 1e-9)
                except RUNAWAY:
                    self._control.dismiss()
            else:
                self._control.rest()
            best, self._likeliest = self._likeliest or self._control, None
            for suspect in self._suspects:
                try:
                    suspect.weigh(misfit, ticks)
                except RUNAWAY:
                    suspect.dismiss()
            for suspect in self._suspects:  # a tie leaves the account that safety is acting on
                best = suspect if suspect.proof > best.proof else best
            if best.proof >= LIKELY:
                worse = best.resembles
                self._likeliest = worse if worse and worse.proof >= LIKELY else best
            return best.finding if best.proof >= 1.0 else None
        return None

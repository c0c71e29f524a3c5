"""Rival accounts of a rig whose model has begun to miss: each supposes that one part has failed.

A suspect starts from the last state that the model explained, and follows the rig under its own
supposition. Its `proof` is 0 with no evidence, and 1 once the data establish it.
"""

import math
from collections.abc import Sequence

from ..contracts.layout import State
from .estimator import Estimator

# The evidence of one sample is a log-likelihood ratio under Cauchy errors, so no one reading
# counts for much. A suspect has to leave less than half of the error to gain from it at all.
HANDICAP = 1.4  # nats
MOST_EVIDENCE = 2.5  # nats from one sample
LEAK = 0.1  # nats lost on a sample that both accounts explain
ESTABLISHED = 10.0  # nats
LIKELY = 0.45  # of the proof, from which safety acts on a suspect
AMBIGUOUS = 0.2  # what further evidence counts for, where a sound rig could give it too
BALANCED = 2.0  # tolerances from the goal
REMEMBERED = 2.0  # s for which a jump may be where an angle turned round
SURPRISED = math.log1p(3.0**2)  # the misfit of three spreads of the noise

MAY_STICK = 0.7  # the command up to which a worn drive may do nothing, whatever its model says
FEEBLE = 0.15  # of that, below which even a sound one may


class Suspect:
    """Supposes nothing. As the control, it shows what merely starting afresh would gain."""

    direction = 1.0  # in which the drive acts
    is_sudden = False  # the first sample that it touches shows it, so it starts afresh at each

    def __init__(
        self, estimator: Estimator, index: int, finding: str, resembles: "Suspect | None" = None
    ) -> None:
        """Safety acts on a more dangerous account that this one `resembles`, if both are likely."""
        self.finding, self.resembles = finding, resembles
        self.proof = 0.0
        self.state: State = estimator.state
        self._following = False
        self._estimator, self._filter, self._index = estimator, estimator.filter, index
        self._rate = dict(estimator.filter.layout.pairs)[index]

    def follow(self, ticks: int) -> float:
        """Take the newest sample, and return the misfit of its prediction."""
        if not self.proof and (self.is_sudden or not self._following):
            self._start()
        self._following = True
        predicted = self._predict(self.state, ticks)
        errors = self._filter.errors(self._reading(), predicted)
        self.state = self._filter.correct(self.state, predicted, errors, ticks)
        return misfit_of(self._estimator, errors)

    def rest(self) -> None:
        """Pass over a sample that the model explains."""
        self._following = False

    def dismiss(self) -> None:
        """Drop all that spoke for this account."""
        self.proof, self.state, self._following = 0.0, self._estimator.state, False

    def weigh(self, misfit: float, ticks: int) -> None:
        """Take a sample on which a sound rig's errors have this `misfit`."""
        if self.proof or misfit > SURPRISED:
            self._weigh(misfit, ticks)
        else:
            self._following = False

    def _weigh(self, misfit: float, ticks: int, weight: float = 1.0) -> None:
        before, surprised = self.state, misfit > SURPRISED
        evidence = misfit - self.follow(ticks) - (HANDICAP if surprised else LEAK)
        weight *= min(self._filter.period / 0.02, 1.0)  # quicker samples are not more independent
        if evidence > 0.0 and self.proof > LIKELY and self._is_ambiguous(before):
            weight *= AMBIGUOUS
        least = 1.0 if self.proof >= 1.0 else 0.0  # what is established stays so
        self.proof += weight * min(evidence, MOST_EVIDENCE) / ESTABLISHED
        self.proof = max(least, min(self.proof, 2.0))

    def _is_ambiguous(self, before: State) -> bool:
        """No failed rig keeps its pole up for long, while a worn one chatters there like any."""
        return self._filter.layout.distance(self._estimator.state) < BALANCED

    @property
    def _sticking(self) -> float:
        model = self._filter.model
        return 0.0 if model is None else max(model.effort(MAY_STICK), 0.1)

    def _start(self) -> None:
        self.state = self._estimator.last

    def _reading(self) -> list[float]:
        return list(self._estimator.reading)

    def _predict(self, state: State, ticks: int, sticking: float = 0.0) -> State:
        effort = self.direction * self._filter.acting_effort()
        effort = math.copysign(max(abs(effort) - sticking, 0.0), effort)
        for _ in range(ticks):
            state = self._filter.predict(state, effort)
        return state


class Reversed(Suspect):
    """Supposes that the drive acts backwards."""

    direction = -1.0

    def _is_ambiguous(self, before: State) -> bool:
        """A drive that speeds up or slows as expected, only more so, may just be misjudged."""
        estimator, rate = self._estimator, self._rate
        expected = estimator.predicted[rate] - estimator.last[rate]
        return expected * (self.state[rate] - before[rate]) > 0.0 or super()._is_ambiguous(before)


class Mirrored(Suspect):
    """Supposes that one sensor has begun to count the other way."""

    is_sudden = True

    def _start(self) -> None:
        super()._start()
        self._origin = self.state[self._index]

    def _reading(self) -> list[float]:
        reading = super()._reading()
        reading[self._index] = 2.0 * self._origin - reading[self._index]
        reading[self._rate] = -reading[self._rate]
        return reading


class LongMirrored(Mirrored):
    """The same, from a moment so quiet that the estimate has since followed the wrong reading."""

    is_sudden = False

    def _start(self) -> None:
        super()._start()
        self.state = tuple(-x if i == self._rate else x for i, x in enumerate(self.state))


class Upturned(Mirrored):
    """The same for an angle: from its last jump, or else from when the pole hung or stood."""

    is_sudden = False
    _jumped_at, _since = 0.0, math.inf  # rad, and s ago

    def weigh(self, misfit: float, ticks: int) -> None:
        estimator = self._estimator
        self._since += ticks * self._filter.period
        if estimator.pole_in_doubt and self._since > REMEMBERED:
            self._jumped_at, self._since = estimator.last[self._index], 0.0
        super().weigh(misfit, ticks)

    def _start(self) -> None:
        state = list(self._estimator.last)
        self._origin = self._jumped_at if self._since < REMEMBERED else 0.0
        state[self._index], state[self._rate] = (
            2.0 * self._origin - state[self._index],
            -state[self._rate],
        )
        self.state = tuple(state)


class Jammed(Suspect):
    """Supposes that the driven part is stuck, although noise keeps its reading alive."""

    def _weigh(self, misfit: float, ticks: int, weight: float = 1.0) -> None:
        """A push counts for less the likelier a worn drive is to stick at it."""
        sent, before = self._filter.sent, self.proof
        firmness = abs(self._filter.acting_effort()) / self._sticking
        if firmness > (1.0 if self._is_ambiguous(self.state) else FEEBLE):
            super()._weigh(misfit, ticks, min(firmness * firmness, 1.0))
            if before < 1.0 <= self.proof and sent[0] * sent[1] < 0.0:
                self.proof = before  # chatter hardly moves a free cart either
        else:
            self.rest()
            self.state, self.proof = self._estimator.state, max(before - LEAK / ESTABLISHED, 0.0)

    def _predict(self, state: State, ticks: int, sticking: float = 0.0) -> State:
        tracker = self._filter
        assert tracker.observer is not None
        return tracker.observer.pinned(tracker.model, state, super()._predict(state, ticks))


def misfit_of(estimator: Estimator, errors: Sequence[float]) -> float:
    """Return the negative log-likelihood of some errors of prediction, less its constant."""
    tracker, misfit = estimator.filter, 0.0
    for index in tracker.read:
        usual = math.inf if tracker.has_speeds else tracker.usual[index]
        spread = min(tracker.noise[index], usual) + tracker.floor[index]
        misfit += math.log1p(errors[index] ** 2 / spread)
    return misfit

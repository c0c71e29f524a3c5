"""The account of a rig whose reading stands still while the part that it belongs to moves on."""

import math

from ..contracts.layout import State
from ..contracts.numbers import wrap
from .estimator import Estimator
from .suspects import Suspect

# Movement that a still reading cannot hide. A potentiometer may be blind over 0.35 rad.
HIDDEN_SWING = 0.8  # rad
HIDDEN_TRAVEL = 0.1  # in the observer's units
PIVOT_FRICTION = 0.15  # of gravity's greatest pull, which may fail to move a pole
LAG = 1.6e-3  # s², the observer's steady error in angle for a unit of acceleration
SLIGHT_TIME = 0.15  # s
SHAKEN = 0.12  # rad of predicted swing, which no such friction withholds
LONGEST_SHAKING = 2.5  # s of more than that friction, in which any pole leaves any dead zone
LONGEST_STICKING = 2.0  # s under most of the command that a drive may stick at
WITNESSED = 4.0  # times that travel, if the pole bears it out
STIRRED, STIR_TIME = 0.03, 0.3  # rad that a still cart leaves unexplained of its pole, in so many s
CHANCE = 0.2  # of the time, for which wild readings may stir it as much
LIVELY = 0.12  # rad/s
WILD_TIME = 0.07  # s for which two wild readings may stir it
KNOCK_TIME = 0.4  # s in which a knock on the pole may look like that
UNPROVEN = 0.9  # of the proof
SILENT_NOISE = 0.1  # s of exact repeats from a sensor whose noise is far above its step


class Frozen(Suspect):
    """Supposes that one part moves on while its reading stands still."""

    def __init__(self, estimator: Estimator, index: int, finding: str) -> None:
        super().__init__(estimator, index, finding)
        self._pole = self._filter.layout.angles[0]
        self._still = self._pushed = self._slight = self._shaken = 0.0  # s
        self._step = math.inf  # the least change of the reading so far

    def weigh(self, misfit: float, ticks: int) -> None:
        estimator, tracker, index = self._estimator, self._filter, self._index
        change, span = abs(estimator.raw[index] - estimator.last_raw[index]), ticks * tracker.period
        if change:
            self._step, self._shaken = min(self._step, change), 0.0
        if change or (index == self._pole and self._may_rest(span)):
            self.proof = self._still = self._pushed = 0.0
            return
        if not self._still:
            self._begin()
        self._still += span
        self.state = self._reckon(self.state, ticks, 0.0, infer=True)
        if index == self._pole:
            swing = abs(wrap(self.state[index] - self._origin))
            hidden = max(swing / HIDDEN_SWING, self._shaken / LONGEST_SHAKING)
        else:
            hidden = self._hidden_travel(ticks)
        if tracker.has_speeds and self._noise > 10.0 * self._step:
            hidden = max(hidden, self._still / SILENT_NOISE)
        # One repeat may be a sample that was sent twice.
        self.proof = max(self.proof, min(hidden, self._still / 0.06, 2.0))

    def dismiss(self) -> None:
        super().dismiss()
        self._still = 0.0

    def _begin(self) -> None:
        estimator, index = self._estimator, self._index
        self.state = estimator.last_predicted
        self._least = min(self.state, estimator.last, key=lambda state: abs(state[self._rate]))
        self._origin, self._noise = estimator.last[index], self._filter.noise[index] ** 0.5
        # The estimator goes on learning the pole's offset, from a cart that it takes for still.
        self._offset = estimator.raw[self._pole] - estimator.reading[self._pole]
        self._places = (self._origin, self._origin)  # the least and the greatest since
        self._stir = self._stirred = 0.0  # rad, and s for which that has lately been clear

    def _hidden_travel(self, ticks: int) -> float:
        """Return the proof for a cart or an arm. Only what even a sticky drive must do is sure."""
        tracker, index = self._filter, self._index
        effort, place = abs(tracker.acting_effort()), self.state[index]
        firmness = min(effort / (0.6 * self._sticking), 1.0)
        if firmness == 1.0 or not self._is_ambiguous(self.state):  # all may stick while upright
            self._pushed += ticks * tracker.period * firmness
        if effort > self._sticking:
            self._least = self._reckon(self._least, ticks, self._sticking, infer=False)
        self._places = low, high = min(self._places[0], place), max(self._places[1], place)
        self._stir += self._unexplained() - self._stir * ticks * tracker.period / STIR_TIME
        # A pole that its pivot's friction holds is not explained either, but is no witness.
        turn = self._estimator.raw[self._pole] - self._estimator.last_raw[self._pole]
        stirred = abs(turn) > LIVELY * ticks * tracker.period and abs(self._stir) > STIRRED
        self._stirred = max(self._stirred + ticks * tracker.period * (stirred - CHANCE), 0.0)
        clear = HIDDEN_TRAVEL * tracker.units[index]
        likely, least = (high - low) / clear, abs(self._least[index] - self._origin) / clear
        far = (self._stirred > WILD_TIME) * min(likely / WITNESSED, self._still / KNOCK_TIME)
        witnessed = max(far, min(likely, self._stirred / KNOCK_TIME))
        # With no command, a whirling pole's errors may say the same. That is only suspicious.
        witnessed = witnessed if any(tracker.sent) else min(witnessed, UNPROVEN)
        return max(witnessed, min(likely, max(least, UNPROVEN, self._pushed / LONGEST_STICKING)))

    def _unexplained(self) -> float:
        """Return by how much the pole missed what it would do on a cart that is merely stuck."""
        estimator, tracker = self._estimator, self._filter
        assert tracker.observer is not None
        stuck = tracker.observer.pinned(tracker.model, estimator.last, estimator.predicted)
        return tracker.errors(estimator.reading, stuck)[self._pole]

    def _may_rest(self, span: float) -> bool:
        """Say whether a hand, or the friction of its pivot, may be holding the pole."""
        tracker, errors = self._filter, self._estimator.errors
        pull = PIVOT_FRICTION * tracker.units[self._rate] ** 2
        slight = abs(errors[self._index]) < pull * LAG and abs(errors[self._rate]) < pull * 0.02
        self._slight = self._slight + span if slight else 0.0
        self._shaken += span * (not slight and any(tracker.sent))
        unshaken = self._slight > SLIGHT_TIME and self.proof * HIDDEN_SWING < SHAKEN
        return unshaken or not any(tracker.sent)

    def _reckon(self, state: State, ticks: int, sticking: float, infer: bool) -> State:
        predicted = self._predict(state, ticks, sticking)
        if self._estimator.distrusted:
            return predicted
        reading = self._reading()
        reading[self._pole] = self._estimator.raw[self._pole] - self._offset
        errors = self._filter.errors(reading, predicted)
        errors[self._index] = errors[self._rate] = 0.0
        tracker = self._filter
        assert tracker.observer is not None
        corrected = list(tracker.correct(state, predicted, errors, ticks))
        corrected[self._index], corrected[self._rate] = (
            predicted[self._index],
            predicted[self._rate],
        )
        if not infer:  # a knock on the pole would look like a push of the cart
            return tuple(corrected)
        return tracker.observer.infer(tracker.model, predicted, corrected, self._index)

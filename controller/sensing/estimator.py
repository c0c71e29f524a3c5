"""The state estimate, from coordinates alone or from noisy whole states."""

from collections import deque
from collections.abc import Sequence
from operator import itemgetter, sub

from ..contracts.dynamics import Dynamics
from ..contracts.layout import State
from ..contracts.mechanism import STRETCH_READINGS, Mechanism, Stretch
from .filter import Filter
from .trust import Pair, Trust, unusable

LONGEST_GAP = 0.5  # s that are bridged by prediction
LARGEST_TRIM = 0.1  # rad
TRIM_TIME = 0.5  # s of balancing, after which the offset found there outlasts a new model
UNDONE = 0.2  # of a jump back, which may be left of the slip that it takes back
FIRST_TURN = 0.3  # rad between the first two readings, which can be taken for a speed
BLIND = 0.04  # rad of predicted movement that no sensor which sees the pole can miss


class Estimator:
    """Predicts through the model, where there is one, and corrects by each trusted sample.

    The angles of `state` and `reading` are free of the sensor's offset.
    """

    def __init__(self, mechanism: Mechanism, smooth: bool) -> None:
        """Without `smooth`, a usable whole state is taken as it is."""
        self.filter = tracker = Filter(mechanism)
        self._layout = layout = tracker.layout
        self._columns = [mechanism.info.signals.index(layout.names[i]) for i in tracker.read]
        self._in_order = itemgetter(*self._columns, 0)  # one more, so that it gives a tuple
        self.as_read = tracker.observer is None or (tracker.has_speeds and not smooth)
        self._trust = Trust(tracker)
        self._pole = next((pair for pair in layout.pairs if pair[0] in layout.angles), (-1, -1))
        self._doubted = dict.fromkeys(layout.pairs, 0)  # readings of each part, in a row
        self._trim = self._balanced = 0.0  # rad, and s over which that was learned
        self.state: State = layout.goal
        self.last = self.predicted = self.state  # before this sample, and what was expected of it
        self.last_predicted = self.state  # which a fault during the last period has not spoilt
        self.raw: Sequence[float] = self.state  # this sample, in the order of a state
        self.last_raw: Sequence[float] = self.state
        self.reading: Sequence[float] = self.state
        self.errors: Sequence[float] = ()  # of the prediction; empty if it has no meaning
        self.distrusted = 0  # samples in a row
        self.doubt = ""  # why the last one was
        self.pole_in_doubt = False  # and nothing else is
        self.slips: dict[int, float] = {}  # by which a coordinate's zero has jumped
        self.stretch: Stretch | None = None
        self._places = deque[float](maxlen=STRETCH_READINGS)  # of the driven part, newest first
        self.blind = False  # the angle's sensor shows nothing here, so the angle is predicted

    def adopt(self, model: Dynamics) -> None:
        """Predict through a newer model."""
        before = self._offset
        # A magnet off its centre has its own offset at the top.
        self._trim = _bounded(before - model.offset) if self._balanced > TRIM_TIME else 0.0
        self.filter.use(model)
        self.state = self._layout.wrapped(self._turned(self.state, self._offset - before))

    def restart(self) -> None:
        """Forget the motion so far, because the plant was reset."""
        self.filter.count = 0
        self.filter.sent.extend([0.0] * len(self.filter.sent))

    def update(self, values: tuple[float, ...], u: float, ticks: int) -> None:
        """Take a sample that came `ticks` periods after the last, with the command in between."""
        tracker, layout = self.filter, self._layout
        self.last, self.last_raw, self.errors = self.state, self.raw, ()
        self.last_predicted, self.pole_in_doubt = self.predicted, False
        if self.as_read:
            self._take_as_read(self._in_order(values)[:-1], u)
            return
        bridged = tracker.count > 0 and ticks * tracker.period <= LONGEST_GAP
        predicted = self.state
        for _ in range(ticks if bridged else 0):
            tracker.sent.appendleft(u)
            predicted = tracker.predict(predicted, tracker.acting_effort())
        raw = [0.0] * len(predicted)
        for index, column in zip(tracker.read, self._columns, strict=True):
            raw[index] = values[column]
        self.raw, self.predicted, self.doubt = raw, predicted, unusable(tracker, raw)
        if not self.doubt:
            self.reading = reading = self._turned(raw, self._offset)
            for index, slip in self.slips.items():
                reading[index] -= slip
            self._unstretch(reading, ticks if bridged else 0)
            if not bridged:
                self.state, self.distrusted, tracker.count = layout.wrapped(self.reading), 0, 1
                self.predicted = self.state
                return
            self.errors = tracker.errors(self.reading, predicted)
            self._trust.note(raw, self.errors, ticks)
            self._correct(list(self.errors), ticks)
        else:
            self.state = layout.wrapped(predicted)
            self._doubted = {pair: count + 1 for pair, count in self._doubted.items()}
        self.distrusted = self.distrusted + 1 if self.doubt else 0

    def _unstretch(self, reading: list[float], ticks: int) -> None:
        """Move the driven coordinate from its motor's encoder to the part. With no ticks, rest."""
        places, index = self._places, self._layout.coordinates[-1]
        if ticks == 1:
            places.appendleft(reading[index])
        else:
            step = (reading[index] - places[0]) / ticks if ticks else 0.0
            places.extend(reading[index] - age * step for age in range(STRETCH_READINGS))
        if self.stretch:
            reading[index] -= self.stretch(self.filter.sent, places)

    def _take_as_read(self, reading: State, u: float) -> None:
        self.filter.sent.appendleft(u)
        self.raw = self.reading = reading
        self.doubt = unusable(self.filter, reading)
        if self.doubt:
            self.distrusted += 1
            reading = self.filter.predict(self.state, self.filter.acting_effort())
        else:
            self.distrusted = 0
        self.state = self._layout.wrapped(reading)

    def _correct(self, errors: list[float], ticks: int) -> None:
        """Correct each part by its own reading, so that doubt about one leaves the other alone."""
        tracker, last, start = self.filter, list(self.last), list(self.predicted)
        was_blind, (angle, rate) = self.blind, self._pole
        repeated = self.raw[angle] == self.last_raw[angle] and tracker.model is not None
        self.blind = repeated and any(tracker.sent) and (was_blind or abs(errors[angle]) > BLIND)
        if self.blind:  # as in a potentiometer's dead zone
            errors[angle] = errors[rate] = 0.0
        spanned = ticks + max(self._doubted.values()) * (not tracker.has_speeds)
        if tracker.count == 1 and not tracker.has_speeds and abs(errors[angle]) > FIRST_TURN:
            start[angle], errors[angle] = self.reading[angle], 0.0  # one of the two was wild
        if tracker.count >= 2:
            moves = list(map(sub, start, last))
            for pair in self._doubted:
                regained = pair == self._pole and was_blind and not self.blind
                self._vet(pair, errors, start, moves, ticks, self._doubted[pair] + regained)
        if self.doubt or start != list(self.predicted):  # nothing is to be averaged with the past
            spanned = ticks
            for index, speed in self._doubted:
                if not errors[index]:
                    last[index], last[speed] = (
                        start[index] - ticks * tracker.period * start[speed],
                        start[speed],
                    )
        state = tracker.correct(tuple(last), tuple(start), errors, spanned)
        if not self.doubt:
            tracker.learn_noise(errors)
        if tracker.model is not None and tracker.observer is not None and errors[angle]:
            error = tracker.observer.offset_error(tracker.model, state, self.predicted)
            self._balanced += tracker.period * bool(error)
            trim = _bounded(self._trim + error)
            state, self._trim = tuple(self._turned(state, trim - self._trim)), trim
        self.state = state

    def _vet(
        self,
        pair: Pair,
        errors: list[float],
        start: list[float],
        moves: list[float],
        ticks: int,
        doubted: int,
    ) -> None:
        """Leave a part's errors as they are, or else zero them and say where it starts from."""
        (index, rate), trust = pair, self._trust
        self._doubted[pair] = 0
        if doubted == 1 and pair != self._pole and trust.is_slip(index, index in self.slips):
            slip = self.slips.pop(index, 0.0) + errors[index]
            if abs(slip) > UNDONE * abs(errors[index]):
                self.slips[index] = slip
        elif not trust.jumped(pair, errors, moves, ticks, doubted):
            return
        elif doubted and (steady := trust.steady_rate(pair, start[rate])) is not None:
            start[index] = self.reading[index]
            start[rate] = self.reading[rate] if self.filter.has_speeds else steady
        else:
            self._doubted[pair] = doubted + 1
            self.pole_in_doubt = pair == self._pole and not self.doubt
            self.doubt = f"the {self._layout.names[index]} reading jumped"
        errors[index] = errors[rate] = 0.0

    @property
    def _offset(self) -> float:
        return self.filter.model.offset + self._trim if self.filter.model else 0.0

    def _turned(self, state: Sequence[float], back: float) -> list[float]:
        turned = list(state)
        for index in self._layout.angles:
            turned[index] -= back
        return turned


def _bounded(trim: float) -> float:
    return max(-LARGEST_TRIM, min(LARGEST_TRIM, trim))

"""Whether one reading can be believed. Sizes are in the observer's units, radians of the pole."""

from collections import deque
from collections.abc import Sequence
from itertools import pairwise

from ..contracts.numbers import wrap
from .filter import Filter

LARGEST_READING = 1e9
# Errors that a healthy rig does not make in 20 ms, of an angle, any other coordinate and a speed:
TIGHT = (0.05, 0.024, 0.6)  # with a model
LOOSE = (0.15, 0.2, 2.0)  # without one, or on a second look
SURELY = min(TIGHT)  # is within all of those
MODEL_ERROR = 0.15  # of a predicted move
NOISE_SPREADS = 6.0
STRETCH = 12.0  # least errors; a belt lets a motor's encoder run so far ahead when it reverses
WITNESSES = 5
REMEMBERED, STANDING_OUT = 8, 3.0  # a slip is so many times any other of the last few errors
ANGLE, COORDINATE, SPEED = range(3)

Pair = tuple[int, int]  # the indices of a coordinate and of its rate


def unusable(tracker: Filter, reading: Sequence[float]) -> str:
    """Return which reading is no number, or nothing."""
    for index in tracker.read:
        if not abs(reading[index]) < LARGEST_READING:
            return f"the {tracker.layout.names[index]} reading is not a usable number"
    return ""


class Trust:
    """Doubts a jump until the next readings bear it out."""

    def __init__(self, tracker: Filter) -> None:
        self._tracker = tracker
        self._scale = max(tracker.period / 0.02, 1.0) ** 2
        self._readings = deque[Sequence[float]](maxlen=WITNESSES)  # of consecutive periods
        self._errors = deque[Sequence[float]](maxlen=REMEMBERED)

    def note(self, raw: Sequence[float], errors: Sequence[float], ticks: int) -> None:
        """Take each usable reading, believed or not, and by how much it missed its prediction."""
        self._errors.append(errors)
        if ticks > 1:
            self._readings.clear()
        self._readings.append(raw)

    def jumped(
        self, pair: Pair, errors: Sequence[float], moves: Sequence[float], ticks: int, doubted: int
    ) -> bool:
        """Say whether a part missed its predicted `moves` by more than a healthy one would.

        The last `doubted` readings of it were not believed.
        """
        tracker = self._tracker
        coordinate, rate = pair
        if abs(errors[coordinate]) < SURELY * tracker.units[coordinate] and not errors[rate]:
            return False
        limits = TIGHT if tracker.model is not None and not doubted and ticks == 1 else LOOSE
        is_angle = pair[0] in tracker.layout.angles
        for index, kind in zip(pair, (ANGLE if is_angle else COORDINATE, SPEED), strict=True):
            error = abs(errors[index])
            limit = limits[kind] * tracker.units[index] * self._scale * ticks
            if error > limit:
                limit += self._unforeseen(ticks) * (kind == COORDINATE)
                noise = NOISE_SPREADS * tracker.noise[index] ** 0.5
                limit += noise if kind != ANGLE or tracker.has_speeds else min(noise, limit)
                if error > limit + MODEL_ERROR * abs(moves[index]):
                    return True
        return False

    def steady_rate(self, pair: Pair, expected: float) -> float | None:
        """Return the rate on which a part's last readings agree, if they do.

        That is reason to believe them over any prediction. It takes three of an angle, whose sensor
        may give two wild readings in a row. One time in forty, three random ones agree as well, so
        it takes `WITNESSES` to show a rate that is nothing like the one `expected`.
        """
        tracker, (index, speed) = self._tracker, pair
        steps = [later[index] - earlier[index] for earlier, later in pairwise(self._readings)]
        if not steps or index not in tracker.layout.angles:
            return steps[-1] / tracker.period if steps else None
        steps = list(map(wrap, steps))
        rate = steps[-1] / tracker.period
        needed = 2 if abs(rate - expected) < LOOSE[SPEED] * tracker.units[speed] else WITNESSES - 1
        bends = [abs(later - earlier) for earlier, later in pairwise(steps[-needed:])]
        return rate if len(steps) >= needed and max(bends) <= LOOSE[ANGLE] * self._scale else None

    def is_slip(self, index: int, has_slipped: bool) -> bool:
        """Say whether a coordinate missed twice by the same jump. A push makes the error grow.

        The readings must show the jump themselves, or it is the prediction that has strayed.
        """
        tracker, misses = self._tracker, [errors[index] for errors in self._errors]
        if len(misses) < 2:
            return False
        *earlier, before, error = misses
        ringing = STANDING_OUT * max(map(abs, earlier), default=0.0)
        if abs(error) < ringing and not has_slipped:  # then it may be the jump back
            return False
        if len(self._readings) >= 4:
            oldest, older, jumped, _ = (reading[index] for reading in list(self._readings)[-4:])
            if abs(jumped - 2.0 * older + oldest - before) > 0.7 * abs(before):
                return False
        least = 2.0 * TIGHT[COORDINATE] if tracker.model is not None else LOOSE[COORDINATE]
        noise = NOISE_SPREADS * tracker.noise[index] ** 0.5
        steady = abs(error - before) < 0.2 * abs(error) + noise * tracker.has_speeds
        noise += STRETCH * tracker.floor[index] ** 0.5
        noise += self._unforeseen(2)
        return bool(steady and abs(error) > least * tracker.units[index] * self._scale + noise)

    def _unforeseen(self, ticks: int) -> float:
        """Return how far the latest commands may have moved a drive that has no model yet."""
        tracker = self._tracker
        if tracker.model is not None or tracker.observer is None:
            return 0.0
        return tracker.observer.quickest * max(map(abs, tracker.sent)) * ticks * tracker.period**2

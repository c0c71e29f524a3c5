"""What each number of a state means. All that is not a mechanism's own works from this."""

import math
from collections.abc import Iterable, Sequence
from operator import sub
from typing import NamedTuple

State = tuple[float, ...]

HELD_ANGLE = 0.1  # rad from its goal, within which an angle counts as held
LEAST_MARGIN = 0.015  # m or rad that the guard keeps free


class Signal(NamedTuple):
    """One number of a state."""

    name: str
    unit: str = ""
    wraps: bool = False  # it is an angle
    low: float = -math.inf  # its limits: end stops, or the BIBO box
    high: float = math.inf
    goal: float = 0.0
    tolerance: float = math.inf  # the plant is held while every signal is this near its goal
    rate_of: str | None = None  # the signal whose derivative it is
    steered: bool = False  # a set-point may move it while the plant is held

    @property
    def half_range(self) -> float:
        """Half the distance between its limits, and π for an angle."""
        return math.pi if self.wraps else 0.5 * (self.high - self.low)


class Layout:
    """The signals of a state, in order, and the indices of those that play each part."""

    def __init__(self, signals: Sequence[Signal]) -> None:
        self.signals = tuple(signals)
        self.names = names = tuple(signal.name for signal in signals)
        self.goal: State = tuple(signal.goal for signal in signals)
        self.angles = tuple(i for i, s in enumerate(signals) if s.wraps)
        self.coordinates = tuple(i for i, s in enumerate(signals) if s.rate_of is None)
        self.pairs = tuple((names.index(s.rate_of), i) for i, s in enumerate(signals) if s.rate_of)
        self.judged = tuple(i for i, s in enumerate(signals) if s.tolerance < math.inf)
        self.limited = tuple(i for i, s in enumerate(signals) if s.high - s.low < math.inf)
        self._tolerances = [(i, signals[i].tolerance) for i in self.judged]
        self._has_goal = any(self.goal)
        self.steered = next((i for i in self.coordinates if signals[i].steered), None)

    def wrapped(self, state: Iterable[float]) -> State:
        """Return a state with its angles in [-π, π)."""
        values = list(state)
        for index in self.angles:
            values[index] = (values[index] + math.pi) % math.tau - math.pi
        return tuple(values)

    def errors(self, state: Sequence[float]) -> State:
        """Return each signal less its goal, angles by the shorter way round."""
        return self.wrapped(map(sub, state, self.goal) if self._has_goal else state)

    def moved(self, state: State, by: float) -> State:
        """Return a state whose steered coordinate, if it has one, is greater by some amount."""
        at = self.steered
        return state if at is None or not by else (*state[:at], state[at] + by, *state[at + 1 :])

    def distance(self, errors: State) -> float:
        """Return the largest error, in tolerances. The plant is held while this is at most 1."""
        farthest = 0.0
        for index, tolerance in self._tolerances:
            if not (distance := abs(errors[index]) / tolerance) <= farthest:
                farthest = distance
        return farthest

    def at_limit(self, state: Sequence[float]) -> Signal | None:
        """Return the first signal that has reached one of its limits, if any."""
        for index in self.limited:
            signal = self.signals[index]
            if not signal.low < state[index] < signal.high:
                return signal
        return None


def guarded_reach(half_range: float, margin: float) -> float:
    """Return how far from the centre the guard lets a limited coordinate go."""
    if half_range == math.inf:
        return half_range
    return half_range - min(max(margin * half_range, LEAST_MARGIN), 0.9 * half_range)

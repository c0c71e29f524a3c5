"""One step of prediction and correction, for the estimate and for each rival account of it."""

import math
from collections import deque
from collections.abc import Sequence

from ..contracts.dynamics import Dynamics
from ..contracts.layout import State
from ..contracts.mechanism import Mechanism
from ..contracts.numbers import steps_for_turning, wrap

LONGEST_DELAY = 0.16  # s for which commands are remembered
DRIFT = 4e-4  # rad or m a tick, by which an integrated speed may miss the position
NOISE_TIME = 1.0  # s over which the errors of prediction are averaged
USUAL = 0.0012  # in the observer's units; a model misses by less, unless the rig is worn
LEAST_NOISE = 0.0007  # in the observer's units
WEAR = 0.12  # of full drive, by which friction, ripple or a deadband may differ from the model
RINGING = 0.006  # in the observer's units; smaller errors do no harm, whatever their cause
LEAST_HEED = 0.15


class Filter:
    """Holds the model, the commands sent and the sensors' noise, but no state of the plant."""

    def __init__(self, mechanism: Mechanism) -> None:
        info = mechanism.info
        self.observer, self.period, self.layout = mechanism.observer, info.period, info.layout
        names = self.layout.names
        self.has_speeds = all(name in info.signals for name in names)
        self.read = tuple(range(len(names))) if self.has_speeds else self.layout.coordinates
        self._turning = [
            r for c, r in self.layout.pairs if self.observer and c in self.layout.angles
        ]
        length = math.ceil(LONGEST_DELAY / info.period) + 2
        self.sent = deque([0.0] * length, maxlen=length)  # newest first
        self.noise = [0.0] * len(names)  # mean square error of the prediction
        self.usual = [0.0] * len(names)  # the same with a model, too slow for a fault to swell it
        self._heed = 1.0  # how far the observer follows the driven coordinate's readings
        self._last_error = 0.0
        self.count = 0  # trusted samples since the last restart
        self.use(None)

    def use(self, model: Dynamics | None) -> None:
        """Predict through a model from now on."""
        self.model, self._steps = model, model.stable_steps(self.period) if model else 1
        whole, part = divmod(min(model.delay if model else 0.0, len(self.sent) - 2), 1.0)
        self._delay = int(whole), part  # ticks
        self.units = self.observer.units(model) if self.observer else ()
        self.floor = [(LEAST_NOISE * unit) ** 2 for unit in self.units]  # of a squared error
        if model is not None and self.units:
            goal, period = self.layout.goal, self.period
            free, pushed = (model.step(goal, e, period) for e in (0.0, model.max_effort))
            for coordinate, rate in self.layout.pairs:
                miss = WEAR * (pushed[rate] - free[rate])
                self.floor[rate] += miss**2
                self.floor[coordinate] += (miss * period) ** 2

    def acting_effort(self) -> float:
        """Return the effort that acted over the last period, by the model's delay."""
        if self.model is None:
            return 0.0
        whole, part = self._delay
        effort = self.model.effort(self.sent[whole])
        if not part:
            return effort
        return effort + part * (self.model.effort(self.sent[whole + 1]) - effort)

    def predict(self, state: State, effort: float, span: float = 1.0) -> State:
        """Advance by `span` periods; without a model, at constant speeds."""
        if self.model is not None:
            steps = self._steps
            for rate in self._turning:
                if (needed := steps_for_turning(state[rate], self.period)) > steps:
                    steps = needed
            for _ in range(steps):
                state = self.model.step(state, effort, span * self.period / steps)
            return state
        moved = list(state)
        for coordinate, rate in self.layout.pairs:
            moved[coordinate] += self.period * state[rate]
        return tuple(moved)

    def ahead(self, state: State, direction: float = 1.0) -> State:
        """Advance to the moment when a command sent now takes effect."""
        if self.model is None or not self.model.delay:
            return state
        whole, part = self._delay
        for age in range(whole, -1, -1):
            if span := part if age == whole else 1.0:
                state = self.predict(state, direction * self.model.effort(self.sent[age]), span)
        return self.layout.wrapped(state)

    def errors(self, reading: Sequence[float], predicted: State) -> list[float]:
        """Return by how much each signal that is read missed its prediction."""
        errors = [0.0] * len(predicted)
        for index in self.read:
            errors[index] = reading[index] - predicted[index]
        for index in self.layout.angles:
            errors[index] = wrap(errors[index])
        return errors

    def correct(self, last: State, predicted: State, errors: Sequence[float], ticks: int) -> State:
        """Return the state after a sample that came `ticks` periods after the state `last`."""
        span = ticks * self.period
        if not self.has_speeds and self.observer is not None:
            return self.layout.wrapped(
                self.observer.correct(self.model, predicted, errors, span, self._heed, self.noise)
            )
        # Take the speeds as read, and average each coordinate with their integral.
        state = [value + error for value, error in zip(predicted, errors, strict=True)]
        for index, rate in self.layout.pairs:
            expected = last[index] + 0.5 * span * (last[rate] + state[rate])
            miss = state[index] - expected
            miss = wrap(miss) if index in self.layout.angles else miss
            gain = max(DRIFT / (self.noise[index] ** 0.5 + 1e-12), 0.1, 1.0 / (self.count + 1))
            state[index] = (
                expected + (1.0 if miss * miss > 25 * self.noise[index] else min(gain, 1.0)) * miss
            )
        return self.layout.wrapped(state)

    def learn_noise(self, errors: Sequence[float]) -> None:
        """Take one sample's errors. Each counts for little more than those before it did."""
        self.count += 1
        share = max(self.period / NOISE_TIME, 1.0 / self.count)
        slow = self.period / NOISE_TIME * (self.model is not None)
        for index in self.read:
            noise, square, unit = self.noise[index], errors[index] ** 2, self.units[index]
            most = 9.0 * noise + (0.002 * unit) ** 2 if self.count > 10 else math.inf
            self.noise[index] = noise + share * (min(square, most) - noise)
            usual = max(self.usual[index], (USUAL * unit) ** 2)
            self.usual[index] = usual + slow * (min(square, 4.0 * usual) - usual)
        if self.observer is not None and not self.has_speeds:
            self._adapt(errors[self.observer.driven] / self.units[self.observer.driven])

    def _adapt(self, error: float) -> None:
        """A well-tuned observer's errors are uncorrelated from one sample to the next.

        Where they alternate, as when a soft belt rings, it follows its readings too closely.
        """
        before, self._last_error = self._last_error, error
        power = 0.5 * (error * error + before * before)
        correlation = error * before / power if power > RINGING**2 else 0.1
        self._heed = max(LEAST_HEED, min(self._heed * math.exp(0.3 * correlation), 1.0))

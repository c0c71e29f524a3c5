"""The dynamics as a kernel regression: s′ = s + period·f(s, u).

f is the mean rate of change over one period. A coordinate whose rate is a signal needs no
regression: it moves by the mean of that rate before and after.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from ...contracts.errors import InputError
from ...contracts.layout import Layout, State
from ...contracts.numbers import Array, Arrays, Number
from ...contracts.policy_arrays import check_arrays
from ...kernels.sparse import Regression
from .chart import Chart, layout_arrays, read_layout

NUDGE = 0.02  # of a signal's scale: wide enough for a slope to pass over the fit's ripples
COAST = 3.0  # holds for which a coordinate is expected to go on at its rate
GAIN_SPREAD = 0.1  # of the drive, in a perturbed copy
MOST_ACTIONS, MOST_DELAY, MOST_STEPS = 2, 3.0, 4


def learned_rows(layout: Layout) -> list[int]:
    """Return the signals whose change has to be learned."""
    integrated = {coordinate for coordinate, _ in layout.pairs}
    return [index for index in range(len(layout.names)) if index not in integrated]


class Rest(NamedTuple):
    """Where the plant stays at its goal."""

    state: Array
    effort: float
    gains: Array  # of a law that keeps it there, if it is applied once a hold
    weights: Array  # of each squared error and the effort's, in the cost of a hold there


@dataclass(frozen=True, eq=False)
class KernelModel:
    """See `Dynamics`. An effort is the command itself, as the kernel learns the drive's flaws."""

    chart: Chart
    regression: Regression
    period: float
    actions: int
    delay: float
    fastest: float = 0.0  # 1/s, the largest pole at the visited states
    hold: float = 0.0  # s for which a plan keeps each effort
    rest: Rest | None = None
    drive: Array = field(default_factory=lambda: np.zeros(0))  # the usual ∂f/∂u, by signal
    gain: Array | float = 1.0  # of the drive, by state

    offset = 0.0
    max_effort = 1.0

    @property
    def even(self) -> Self:
        return self

    def rates(self, states: Array, efforts: Array) -> Array:
        """Return f for columns of states and efforts."""
        from_learned, from_state = self._assembly[states.dtype]
        learned = self.regression.mean(self.chart.features(states, efforts))
        rates: Array = from_learned @ learned + from_state @ states
        return rates

    def advance(self, states: Array, efforts: Array, span: float) -> Array:
        """Hold efforts for `span` seconds: exact for one period, and of second order for others."""
        steps = self.stable_steps(span)
        dt = span / steps
        for _ in range(steps):
            rates = self.rates(states, efforts)
            if not math.isclose(dt, self.period):
                rates = self.rates(states + 0.5 * (dt - self.period) * rates, efforts)
            states = states + dt * rates
        return states

    def deviation(self, states: Array, efforts: Array) -> Array:
        """Return the standard deviation of each learned rate, without the noise."""
        return np.sqrt(self.regression.variance(self.chart.features(states, efforts)))

    def calming(self, state: State, rows: Sequence[int], limit: float) -> float:
        """Return the effort that leaves some signals nearest to their centres after a hold.

        A coordinate counts where its rate would then take it in a few more.
        """
        efforts = np.linspace(-limit, limit, 21)[None]
        after = self.advance(np.repeat(np.array(state)[:, None], 21, axis=1), efforts, self.hold)
        for coordinate, rate in self.chart.layout.pairs:
            after[coordinate] += COAST * self.hold * after[rate]
        left = np.square((after.T - self.chart.centre) / self.chart.scale)[:, list(rows)].sum(
            axis=1
        )
        return float(efforts[0, left.argmin()])

    def slopes(self, state: Array, effort: Array) -> tuple[Array, Array]:
        """Return ∂f/∂s and ∂f/∂u at one point, by central differences."""
        size = len(state)
        steps = NUDGE * np.append(self.chart.scale, np.full(self.actions, 10.0))
        points = np.append(state, effort)[:, None] + np.hstack((np.diag(steps), -np.diag(steps)))
        above, below = np.hsplit(self.rates(points[:size], points[size:]), 2)
        slopes = (above - below) / (2.0 * steps)
        return slopes[:, :size], slopes[:, size:]

    def step(self, state: tuple[Number, ...], effort: Number, dt: float) -> tuple[Number, ...]:
        states = np.array(state)
        columns = states.reshape(len(states), -1)
        moved = self.advance(columns, np.atleast_2d(effort) * self.gain, dt)
        stepped: Any = moved[:, 0].tolist() if states.ndim == 1 else moved
        return tuple(stepped)

    def effort(self, u: float) -> float:
        return u

    def command(self, effort: float) -> float:
        return max(-1.0, min(1.0, effort))

    def fine_command(self, state: State, effort: float) -> float:
        return self.command(effort)

    def stable_steps(self, span: float) -> int:
        needed = min(math.ceil(self.fastest * span / 1.5), round(span / self.period), MOST_STEPS)
        return max(needed, 1)

    def perturbed(self, rng: np.random.Generator, count: int) -> Self:
        gain = 1.0 + GAIN_SPREAD * rng.uniform(-1.0, 1.0, count)
        return replace(self, gain=gain.astype(np.float32))

    def differs_from(self, other: Self) -> bool:
        return self.regression is not other.regression

    @property
    def units(self) -> dict[str, str]:
        """Of the `parameters`, where they are known."""
        return dict.fromkeys(self.parameters(), "") | {"delay": "ticks", "hold": "s"}

    def parameters(self) -> dict[str, float]:
        names = [self.chart.layout.names[row] for row in learned_rows(self.chart.layout)]
        noise = {
            f"noise.{n}": v**0.5 for n, v in zip(names, self.regression.noise.tolist(), strict=True)
        }
        centres = sum(len(output.centres) for output in self.regression.outputs)
        return {"delay": self.delay, "hold": self.hold, "centres": centres, **noise}

    def arrays(self) -> dict[str, Array]:
        numbers = (self.period, self.actions, self.delay, self.fastest, self.hold)
        rest = {"kernel.rest": np.hstack(self.rest)} if self.rest else {}
        return {
            **layout_arrays(self.chart.layout),
            **self.chart.arrays("kernel"),
            **self.regression.arrays("kernel"),
            "kernel": np.array(numbers),
            "kernel.drive": self.drive,
            **rest,
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """Undo `arrays`, or raise `InputError`."""
        if "kernel" not in arrays:
            raise InputError("the policy holds no kernel model: use it without gkadp.model=kernel")
        check_arrays(arrays, {"kernel": (5,)}, positive=())
        period, actions, delay, fastest, hold = arrays["kernel"].tolist()
        if not (0 < period <= hold and 1 <= actions <= MOST_ACTIONS and 0 <= delay <= MOST_DELAY):
            raise InputError("the policy's 'kernel' holds a value that is out of range")
        chart = Chart.from_arrays(arrays, "kernel", read_layout(arrays))
        sizes = chart.inputs(int(actions)), len(learned_rows(chart.layout))
        regression = Regression.from_arrays(arrays, "kernel", *sizes)
        rest, size = None, len(chart.scale)
        check_arrays(arrays, {"kernel.drive": (size,)}, positive=())
        drive = arrays["kernel.drive"]
        if "kernel.rest" in arrays:
            check_arrays(arrays, {"kernel.rest": (3 * size + 2,)}, positive=())
            state, effort, gains, weights = np.split(
                arrays["kernel.rest"], (size, size + 1, -size - 1)
            )
            rest = Rest(state, float(effort[0]), gains, weights)
        return cls(chart, regression, period, int(actions), delay, fastest, hold, rest, drive)

    @cached_property
    def _assembly(self) -> dict[np.dtype[Any], tuple[Array, Array]]:
        """The matrices that make f of the learned rates and of the state, by dtype."""
        layout = self.chart.layout
        size = len(layout.names)
        from_learned, from_state = np.eye(size)[:, learned_rows(layout)], np.zeros((size, size))
        for coordinate, rate in layout.pairs:
            from_learned[coordinate] = 0.5 * self.period * from_learned[rate]
            from_state[coordinate, rate] = 1.0
        return {
            np.dtype(kind): (from_learned.astype(kind), from_state.astype(kind))
            for kind in (np.float32, np.float64)
        }

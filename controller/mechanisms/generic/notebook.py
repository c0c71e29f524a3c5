"""The transitions of a live plant, and the pushes that give the first of them."""

import numpy as np

from ...contracts.cost import Demands
from ...contracts.layout import State
from ...contracts.learner import Transition
from ...contracts.numbers import Array
from ...contracts.plant import PlantInfo
from .experience import Experience, Table
from .goals import GoalStudy

FIRST_STUDY, LATER_STUDY = 14, 5  # new transitions that each waits for
PER_SIGNAL = 7  # transitions, for each bounded signal
FIRST_PUSH = 0.15  # of the largest command
BEAT = 0.03  # s; a push is +, −, −, + for a beat each, which leaves a free mass where it was
LONGEST_BEAT = 0.5  # s
STIR = 0.12  # of half its range, by which a push should move the signal that it moves most
MOST_GROWTH = 2.5  # from one push to the next


class Pushes:
    """See `Notebook`. Pushes grow stronger, and then longer, until they stir the plant."""

    def __init__(
        self, info: PlantInfo, demands: Demands, rng: np.random.Generator, memory: Array | None
    ) -> None:
        self._info, self._demands, self._rng = info, demands, rng
        self._experience = Experience(1, memory)
        # A guard that keeps to bounds acts on the first model at full drive, so that needs more.
        self._wanted = max(FIRST_STUDY, PER_SIGNAL * len(info.bounds or ()))
        self._size = FIRST_PUSH  # above 1, it lengthens the beat
        self._commands: list[float] = []
        self._start: State | None = None
        self._stirred = 0.0

    def excite(self, state: State) -> float:
        layout = self._info.layout
        if self._start is not None:
            moves = layout.wrapped(
                [now - then for now, then in zip(state, self._start, strict=True)]
            )
            shares = [abs(m) / s.half_range for m, s in zip(moves, layout.signals, strict=True)]
            self._stirred = max(self._stirred, *shares)
        if not self._commands:
            if self._start is not None:
                growth = np.clip(STIR / (self._stirred + 1e-9), 0.5, MOST_GROWTH)
                self._size = float(np.clip(self._size * growth, FIRST_PUSH / 2, 1e3))
            self._start, self._stirred = state, 0.0
            beat = min(BEAT * max(self._size, 1.0) ** 0.5, LONGEST_BEAT)
            ticks = max(round(beat / self._info.period + self._rng.uniform(-0.5, 1.0)), 1)
            push = float(self._rng.choice((-1.0, 1.0))) * min(self._size, 1.0) * self._demands.limit
            self._commands = [push * sign for sign in (1, -1, -1, 1) for _ in range(ticks)]
        return self._commands.pop()

    def add(self, transition: Transition) -> None:
        self._experience.add(transition.state, (transition.u,), transition.next_state)
        self._wanted -= 1

    def study(self) -> GoalStudy | None:
        if self._wanted > 0:
            return None
        self._wanted, info = LATER_STUDY, self._info
        table = Table(info.layout, info.period, 1, self._experience.columns())
        return GoalStudy(table, self._demands)

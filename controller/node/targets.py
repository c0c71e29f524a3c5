"""Set-points for the coordinate that is free to move while the plant is held."""

import math
from collections.abc import Sequence

from ..contracts.errors import InputError
from ..contracts.layout import Layout
from ..contracts.records import Note
from .settings import Target

WAVES = 2  # periods of a square wave that a run with no duration waits for


class Targets:
    """Follows the scheduled set-points, and those that come during the run."""

    def __init__(self, scheduled: Sequence[Target], layout: Layout, bound: float) -> None:
        """The guard holds off a set-point beyond `bound`."""
        self._signal = None if layout.steered is None else layout.signals[layout.steered]
        self._bound = bound
        for target in scheduled:
            if refusal := self._refusal(target.position):
                raise InputError(f"run.targets: {refusal}")
        self._coming = sorted(scheduled, key=lambda target: target.at, reverse=True)
        self._wave: Target | None = None
        self._busy_until = max((t.at + WAVES * (t.period or 0.0) for t in scheduled), default=0.0)
        self.value = 0.0

    def advance(self, now: float, notes: list[Note]) -> bool:
        """Move to the set-point of a plant time. Returns whether the schedule has more to come."""
        value = self.value
        while self._coming and self._coming[-1].at <= now + 1e-9:
            self._wave = self._coming.pop()
            value = self._wave.position
        if (wave := self._wave) is not None and wave.period:
            half_waves = math.floor(2.0 * (now + 1e-9 - wave.at) / wave.period)
            value = -wave.position if half_waves % 2 else wave.position
        self._move(value, notes)
        return now < self._busy_until

    def ask(self, value: float, notes: list[Note]) -> None:
        """Take a set-point from outside, which ends any square wave."""
        if refusal := self._refusal(value):
            notes.append(Note("warning", refusal))
        else:
            self._wave = None
            self._move(value, notes)

    def _move(self, value: float, notes: list[Note]) -> None:
        if value != self.value and self._signal is not None:
            self.value = value
            notes.append(Note("target", f"the target is {value:+.3g} {self._signal.unit}"))

    def _refusal(self, value: float) -> str | None:
        if self._signal is None:
            return "this plant has no cart or arm to move while it is held"
        reach, unit = self._bound, self._signal.unit
        if abs(value) < reach:
            return None
        return f"a target of {value:g} {unit} is beyond the guard's ±{reach:.3g} {unit}"

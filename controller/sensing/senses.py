"""What the node knows about the plant: its state, its model, and whether it can be trusted."""

import math
from collections.abc import Sequence

from ..contracts.dynamics import Dynamics
from ..contracts.layout import State
from ..contracts.mechanism import Belief, Mechanism
from ..contracts.plant import Sample
from ..contracts.records import Note
from .estimator import Estimator
from .health import Health

LONGEST_DISTRUST = 0.12  # s of unusable samples in a row, during which the estimate coasts
POLE_GRACE = 5  # times as long for the pole, whose sensor may have a noisy dead zone


class Senses:
    """Runs the estimator and the health check before each command, and identification after it."""

    def __init__(self, mechanism: Mechanism, identify: bool) -> None:
        self._estimator = estimator = Estimator(mechanism, smooth=identify)
        self._filter = estimator.filter
        self._patience = max(round(LONGEST_DISTRUST / mechanism.info.period), 3)
        self._identifier = mechanism.identifier(self._filter.has_speeds) if identify else None
        # The rival accounts of a fault are told in a mechanical model's terms.
        observer = mechanism.observer if mechanism.demands.model == "mechanical" else None
        self._health = (
            None if estimator.as_read or observer is None else Health(estimator, observer)
        )
        self._driven = None if self._health is None or observer is None else observer.driven
        self._seq: int | None = None
        self._was_trusted = self._is_new = False
        self._slipped = 0  # samples in a row whose zero had jumped
        self._belief: Belief | None = None
        self.u = 0.0  # the last command that the plant accepted
        self.ticks = 1  # periods since the sample before
        self.follows = False  # this sample and the one before make a training pair
        self.distrusted = False
        self.still = 0.0  # s for which the driven part's sensor has shown nothing new
        self.has_driven = False
        self.fault: str | None = None

    @property
    def state(self) -> State:
        """The estimate."""
        return self._estimator.state

    @property
    def model(self) -> Dynamics | None:
        """The model of this very plant."""
        return self._filter.model

    @property
    def ahead(self) -> State:
        """The estimate for the moment at which a command sent now takes effect."""
        belief = self.belief
        return belief.ahead if belief.state is self.state else self._filter.ahead(self.state)

    @property
    def belief(self) -> Belief:
        """What safety should act on."""
        if self._belief is None and self._health is not None:
            self._belief = self._health.belief()
        elif self._belief is None:
            tracker = self._filter
            self._belief = Belief(
                self.state, tracker.ahead(self.state), tracker.model, tracker.sent
            )
        return self._belief

    def offer(self, model: Dynamics | None) -> None:
        """Take the learner's model, unless the mechanism identifies its own from the samples.

        So the model in a saved policy, which may be another rig's, never reaches the guard.
        """
        if self._identifier is None and model is not None and model is not self.model:
            self._estimator.adopt(model)

    def prepare(self, history: Sequence[Sample]) -> None:
        """Identify from evenly spaced samples that came before the run, and forget their state."""
        if self._identifier is None or not history:
            return
        for sample in history:
            self._estimator.restart()
            self._estimator.update(sample.values, sample.u, 1)
            self._identifier.add(self._estimator.raw, sample.u, follows=True)
        self._estimator.restart()
        self._estimator.stretch = self._identifier.stretch
        if (model := self._identifier.model) is not None:
            self._estimator.adopt(model)
            self._is_new = True

    def see(self, sample: Sample, reset_asked: bool = False) -> None:
        """Bring the estimate up to a new sample."""
        estimator, health = self._estimator, self._health
        self.ticks = 1 if self._seq is None else max(sample.seq - self._seq, 1)
        self._seq, self._belief = sample.seq, None
        usable = abs(sample.u) <= 1.0
        self.u = sample.u if usable else self._filter.sent[0]
        self.has_driven |= bool(self.u)
        if sample.reset or (reset_asked and self.ticks > 1):  # a lost sample may have said so
            estimator.restart()
            if health is not None:
                health.restart()
        estimator.update(sample.values, self.u, self.ticks)
        if (at := self._driven) is not None:
            moved = 0.0 < abs(estimator.raw[at] - estimator.last_raw[at]) < math.inf
            self.still = 0.0 if moved else self.still + self.ticks * self._filter.period
        unbroken = self.ticks == 1 and not sample.reset and usable
        finding = None if health is None else health.check(self.ticks, unbroken)
        self.distrusted = estimator.distrusted > 0 or estimator.blind
        suspicious = bool(estimator.slips) or (health is not None and health.is_suspicious)
        trusted = not (self.distrusted or suspicious)
        self.follows = trusted and self._was_trusted and unbroken
        self._was_trusted = trusted
        self.fault = self.fault or finding
        self._slipped = (self._slipped + 1) * bool(estimator.slips)
        if self._slipped >= self._patience:  # a few wild readings in a row may agree, too
            name = self._filter.layout.names[next(iter(estimator.slips))]
            self.fault = self.fault or f"the {name} reading jumped, so its zero is lost"
        if estimator.distrusted >= self._patience * (POLE_GRACE if estimator.pole_in_doubt else 1):
            self.fault = self.fault or estimator.doubt

    def study(self, notes: list[Note]) -> dict[str, float] | None:
        """Identify the rig by the last sample. Returns the model's figures if they are new."""
        identifier, estimator = self._identifier, self._estimator
        if identifier is None:
            return None
        reading = estimator.raw if self._was_trusted else None
        is_new, self._is_new = self._is_new, False
        if identifier.add(reading, self.u, self.follows):
            self.fault, estimator.stretch = self.fault or identifier.mismatch, identifier.stretch
            if (model := identifier.model) is not None:
                is_new = True
                estimator.adopt(model)
                if identifier.changed:
                    notes.append(Note("model", "the plant has changed: older data count for less"))
        if not is_new or self.model is None:
            return None
        return {f"model.{name}": value for name, value in self.model.parameters().items()}

"""The health of a rig that has no model yet: does it move, and the right way round?"""

import math

from ..contracts.layout import State
from ..contracts.mechanism import Observer
from ..contracts.numbers import wrap
from .estimator import Estimator
from .findings import ANGLE_STILL, BACKWARDS, STILL
from .response import BLOCK, Response
from .suspects import ESTABLISHED, LIKELY, MAY_STICK

TURNED = 3.0  # nats, from which safety takes the drive for reversed
AGREEING = 4  # samples in a row that establish a finding
STALLED = 0.4  # s with no movement, under a drive that nothing may stick at
NOISY_SPEED = 3.5  # 1/s; speeds within this times the position's noise are taken for noise
STIRRING = 0.05  # s for which a reading may repeat where the pole turns round
PLAY = 0.08  # in the observer's units; a motor's encoder moves so far on the belt of a jammed cart
SLIDING = 0.13  # s of moving one way, which is too slow for a belt's ringing
JAMMED = 1.5  # s of firm pushes, in which any free cart leaves that play
UNFELT = 0.3  # s, by which the pole would have shown a cart that moves
SILENT = 3.5  # s of being shaken, in which any pole leaves any dead zone
QUIET = 0.12  # s of that, after which the angle is too doubtful to learn from


class EarlyHealth:
    """Call `check` after each update of the estimator, until there is a model."""

    def __init__(self, estimator: Estimator, observer: Observer) -> None:
        self._estimator, self._filter, self._part = estimator, estimator.filter, observer.part
        self._driven, self._angle = observer.driven, self._filter.layout.angles[0]
        self._speed = dict(self._filter.layout.pairs)[self._driven]
        self.response = Response(estimator, self._driven)
        self._backwards = self._felt = 0  # samples in a row that showed it
        self.direction = 1.0  # in which the drive is likely to act
        self.is_unseen = False  # it is likely to be moving while its reading stands still
        self._still = self._stalled = self._silent = self._silent_for = 0.0  # s
        self._sliding = 0.0  # s for which it has moved one way, with that way's sign
        self._stood_at = 0.0  # the angle at which the driven part last moved
        self._anchor, self._confined = math.inf, 0.0  # a place, and s of firm pushes near it
        self._reckoned = (0.0, 0.0)  # position and speed, while the reading stands still

    @property
    def is_suspicious(self) -> bool:
        """See `Health.is_suspicious`."""
        return self._silent > QUIET

    @property
    def state(self) -> State:
        """The estimate, with the driven part reckoned if its encoder is likely to be dead."""
        state = list(self._estimator.state)
        if self.is_unseen and self._still:
            state[self._driven], state[self._speed] = self._reckoned
        return tuple(state)

    def check(self, ticks: int, follows: bool) -> str | None:
        """See `Health.check`."""
        self._time_stillness(ticks * self._filter.period)
        if self.response.add(follows):
            evidence = self.response.drives.backwards
            self.direction = -1.0 if evidence > TURNED else 1.0
            self._backwards = (self._backwards + 1) * (evidence > ESTABLISHED)
            blocks = round(self._still / BLOCK) - 2  # a sudden halt kicks the pole
            felt = self.response.felt_by_pole(blocks) if blocks >= 3 else 0.0
            # A pole also feels what is less than a count of a coarse encoder.
            stirred = abs(wrap(self._estimator.state[self._angle] - self._stood_at)) > 0.5 * PLAY
            self._felt = (self._felt + 1) * (felt > ESTABLISHED and stirred)
            self.is_unseen = blocks > 0 and (self.is_unseen or felt > LIKELY * ESTABLISHED)
        if self._backwards >= AGREEING:
            return BACKWARDS.format(self._part)
        # A driven pole may be moving inside its sensor's dead zone, and has no end stop to reach.
        stalled = self._stalled > STALLED and self._driven != self._angle
        if self._felt >= AGREEING or stalled or self._still > SILENT or self._confined > JAMMED:
            return STILL.format(self._part)
        return ANGLE_STILL if self._silent > SILENT else None

    def _time_stillness(self, span: float) -> None:
        estimator, sent = self._estimator, self._filter.sent
        raw, before = estimator.raw, estimator.last_raw
        moved, turned = (raw[i] != before[i] for i in (self._driven, self._angle))
        if self._filter.has_speeds:
            moved &= abs(raw[self._speed]) >= NOISY_SPEED * self._filter.noise[self._driven] ** 0.5
        self._silent = 0.0 if turned else self._silent + span * (moved and any(sent))
        self._silent_for = 0.0 if turned else self._silent_for + span
        step = math.copysign(span, raw[self._driven] - before[self._driven]) * moved
        self._sliding = step + (self._sliding if step * self._sliding > 0.0 else 0.0)
        near = abs(raw[self._driven] - self._anchor) < PLAY * self._filter.units[self._driven]
        if not near or abs(self._sliding) > SLIDING:
            self._anchor, self._confined = raw[self._driven], 0.0
        elif self._driven != self._angle and math.cos(estimator.state[self._angle]) < 0.0:
            self._confined += span * (min(sent[0] * sent[1], sent[0] * sent[2]) > MAY_STICK**2)
        if moved or not any(sent):
            self._still, self._stalled, self._stood_at = 0.0, 0.0, estimator.state[self._angle]
            self._reckoned = estimator.state[self._driven], estimator.state[self._speed]
            return
        self._still += span
        self._stalled += span * (sent[0] * sent[1] > MAY_STICK**2)
        position, speed = self._reckoned
        if self._silent_for < STIRRING:  # a cart that does not stir the pole is not moving
            gain, drag, deadband = self.response.drives.likeliest()
            push = gain * math.copysign(max(abs(sent[1]) - deadband, 0.0), sent[1])
            speed = (speed + span * push * self._filter.units[self._driven]) / (1.0 + span * drag)
            self._reckoned = position + span * speed, speed
        if self._still > UNFELT and not self.is_unseen:  # it stood, within its deadband
            self._reckoned = estimator.state[self._driven], 0.0

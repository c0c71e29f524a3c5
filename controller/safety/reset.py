"""The two ways back into the state box: a jump, or a manoeuvre where the plant cannot jump."""

import math

import numpy as np

from ..contracts.errors import InputError
from ..contracts.layout import State
from ..contracts.learner import Observation
from ..contracts.mechanism import Mechanism
from ..contracts.plant import Sample
from ..contracts.records import Command
from ..feedback.pilot import Pilot
from .limits import inside
from .release import Release
from .settings import SafetySettings, sized

WELL_INSIDE = 0.5  # of the box; a reset that ended at its edge would be followed by another
STEADY_TIME = 0.2  # s
LONGEST_CENTRING = 2.5  # s
LOST = 0.5  # rad from upright, where a handover takes the pole back


class Resets:
    """Knows the box, and how this plant gets back into it."""

    def __init__(
        self,
        mechanism: Mechanism,
        settings: SafetySettings,
        needs_box: bool,
        handover: bool,
        rng: np.random.Generator,
    ) -> None:
        info = mechanism.info
        self._mechanism, self._layout, self._rng = mechanism, info.layout, rng
        self.box = sized("safety.box", settings.box, info)
        if self.box is None and needs_box:
            self.box = mechanism.default_box
        self._start_box = sized("safety.start_box", settings.start_box, info) or self.box
        self._exit = self.box
        if self.box is None and handover:
            self._exit = tuple(LOST if s.wraps else math.inf for s in info.layout.signals)
        self._bounded = bool(info.bounds)  # its limits are a box, not end stops
        self.contain = info.can_reset and self.box is not None  # jumps keep it within its limits
        self.request = Command("drive")  # the jump that the plant has yet to carry out
        self.manoeuvre = None
        if self._exit is not None and not info.can_reset and not self._bounded:
            by_hand = settings.reset == "operator"
            self.manoeuvre = Manoeuvre(mechanism, self.box or mechanism.default_box, by_hand, rng)

    def is_outside(self, state: State, errors: State) -> bool:
        """Say whether a state, with these errors from the goal, calls for a reset."""
        if self._bounded and self._layout.at_limit(state):
            return True
        can_return = self.manoeuvre is not None or self._mechanism.info.can_reset
        return self._exit is not None and can_return and not inside(errors, self._exit)

    def describe_exit(self, state: State) -> str:
        """Say which signal left the bounds of a plant that cannot be reset."""
        signal = self._layout.at_limit(state)
        assert signal is not None
        bounds = f"{signal.low:g} to {signal.high:g}"
        return f"{signal.name} left its bounds of {bounds}, and the plant cannot be reset"

    def begin(self, target: State | None) -> bool:
        """Start toward `target`, or else a random state in the start box. False if it cannot."""
        if self.manoeuvre is not None:
            self.manoeuvre.begin()
            return True
        if not self._mechanism.info.can_reset:
            return False
        if target is None:
            draws = self._rng.random(len(self._layout.names)).tolist()
            box = self._start_box or self._mechanism.default_box
            spans = zip(self._layout.goal, box, draws, strict=True)
            target = tuple(goal + half * (2.0 * draw - 1.0) for goal, half, draw in spans)
        self.request = Command("reset", state=dict(zip(self._layout.names, target, strict=True)))
        return True

    def is_done(self, sample: Sample, errors: State) -> bool:
        """Say whether the learner can take over. Call once a tick."""
        return sample.reset if self.manoeuvre is None else self.manoeuvre.is_done(errors)

    def go(self) -> None:
        """Take the operator's word that the pole has been let go."""
        if self.manoeuvre is not None:
            self.manoeuvre.told_to_go = self.manoeuvre.is_lifted

    def settle(self) -> None:
        """Do what can wait until the command has left."""
        if self.manoeuvre is not None:
            self.manoeuvre.settle()


class Manoeuvre:
    """Drives in the learner's place: brakes, centres, and gets the pole back up."""

    def __init__(
        self, mechanism: Mechanism, box: State, by_hand: bool, rng: np.random.Generator
    ) -> None:
        self._mechanism, self._info = mechanism, mechanism.info
        self._box = box
        try:
            self._pilot = None if by_hand else Pilot(mechanism, rng, boxed=False)
        except InputError:  # this plant has no swing-up
            self._pilot = None
        self.begin()

    def begin(self) -> None:
        """Start from the first stage."""
        self._centring = LONGEST_CENTRING
        self._steady = 0.0
        self._release = Release(self._info.period)
        self._gravity: float | None = None
        self.is_lifted = self.told_to_go = False

    @property
    def stage(self) -> str:
        """What to tell the user."""
        if self._centring > 0.0:
            return "resetting: braking and centring"
        if self._pilot is not None:
            return "resetting: swinging up"
        return "let go of the pole" if self.is_lifted else "lift the pole upright"

    def is_done(self, errors: State) -> bool:
        """Say whether the learner can take over, which is never while a hand is on the pole."""
        steady = inside(errors, self._box, WELL_INSIDE)
        self._steady = self._steady + self._info.period if steady else 0.0
        if self._pilot is not None:
            return self._steady >= STEADY_TIME
        self.is_lifted = (self.is_lifted or self._steady >= STEADY_TIME) and inside(
            errors, self._box
        )
        falling = self._release.has_happened(errors[self._info.layout.judged[0]], self._gravity)
        self.told_to_go &= self.is_lifted
        return self.is_lifted and (falling or self.told_to_go)

    def act(self, observation: Observation) -> float:
        """Catch the pole if that is still possible; otherwise go through the stages."""
        pilot, state = self._pilot, observation.ahead
        if pilot is not None and pilot.can_catch(state):
            self._centring = 0.0
        if self._centring > 0.0:
            u, there = self._mechanism.centring(observation.model, state)
            self._centring = 0.0 if there else self._centring - self._info.period
            return u
        if pilot is None:
            self._gravity = getattr(observation.model, "gravity", None)
            return 0.0  # the motor stays off while a hand is on the pole
        pilot.offer(observation.model)
        return pilot.act(observation._replace(target=0.0))

    def settle(self) -> None:
        """Let the swing-up follow the model."""
        if self._pilot is not None:
            self._pilot.redesign()

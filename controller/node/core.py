"""One tick of the node, without I/O or clocks: live runs, sweeps and replay all call this."""

from collections.abc import Sequence

import numpy as np

from ..contracts.layout import State
from ..contracts.learner import Learner, Observation, Policy, Progress, Task, Transition
from ..contracts.mechanism import Mechanism
from ..contracts.plant import Sample
from ..contracts.records import Command, Event, Intervention, Mode, Note, Record
from ..safety.layer import LONGEST_PARKING, SafetyLayer
from ..safety.modes import ENDING, TRANSITIONS, Cause
from ..safety.reset import Resets
from ..safety.settings import SafetySettings, sized
from ..sensing.senses import Senses
from .learning import Learning
from .schedule import Schedule
from .settings import PolicyTestSettings, RunSettings
from .targets import Targets

REPLY_DEADLINE = 1.0  # s for the plant to show that it has armed, or reset
REPEAT_RESET = 10  # ticks after which a reset is asked for again
DIVERGED = "the estimate of the state diverged: the readings or the model cannot be right"

STOP, ARM, COAST = Command("stop"), Command("arm"), Command("drive")


class Core:
    """Maps each sample and its events to a command and a record.

    Call `decide`, send its command, then call `settle`. The run is over after a `stop` command.
    """

    def __init__(
        self,
        mechanism: Mechanism,
        learner: Learner,
        *,
        run: RunSettings,
        safety: SafetySettings,
        test: PolicyTestSettings,
        policy: Policy | None = None,
        frozen: bool = False,
    ) -> None:
        self.info = info = mechanism.info
        self.mode: Mode = "disarmed"
        self.fault: str | None = None
        self._mechanism, self._settings, self._frozen = mechanism, safety, frozen
        self._parks, self._hands_over = run.park, run.handover
        learner_rng, reset_rng = np.random.default_rng(run.seed).spawn(2)
        self._resets = Resets(mechanism, safety, learner.needs_box, run.handover, reset_rng)
        self._test_start = sized("test.start", test.start, info)
        self._schedule = Schedule(run, test, info.period)
        box, arrays = self._resets.box, policy.arrays if policy else None
        task = Task(info, learner_rng, box, arrays, frozen, mechanism=mechanism.within(box))
        self.learning = Learning(learner, task)
        self._senses = Senses(mechanism, learner.uses_model or not self._resets.contain)
        self._senses.offer(self.learning.known_model)
        self._safety = SafetyLayer(mechanism, safety, self._senses)
        self._targets = Targets(run.targets, info.layout, self._safety.bound)

        self._tick = -1
        self._waited = 0  # ticks in the present mode
        self._u = 0.0
        self._acted_on: State | None = None  # the state that the learner's last command answered
        self._has_acted = False
        self._progress = Progress("starting")
        self._begin_tick(())

    def prepare(self, history: Sequence[Sample]) -> None:
        """Identify the plant from how it moved before the first tick, as while homing."""
        self._senses.prepare(history)

    def decide(self, sample: Sample | None, events: Sequence[Event] = ()) -> Command:
        """Answer a sample, or a time-out of the link if there is none."""
        self._begin_tick(events)
        self._tick += 1
        for event in events:
            self._obey(event)
        if sample is None:
            silence = f"no sample came for {self._settings.link_timeout:g} s"
            self._end("stop" if self.mode in ENDING else "fault", silence)
            return STOP
        try:
            self._see(sample)
            command = STOP if self.mode in ENDING else self._command(sample)
            if self.mode in ENDING:
                command = self._wind_down(sample)
        except (ArithmeticError, ValueError):  # from a model or readings beyond all reason
            self._end("fault", DIVERGED)
            command = STOP
        self._u = command.u
        return command

    def settle(self) -> Record:
        """Learn from the tick whose command has just left, and account for it."""
        senses, state, figures = self._senses, self._senses.state, None
        try:
            figures = senses.study(self._notes) if TRANSITIONS[self.mode] else None
            self._resets.settle()
        except (ArithmeticError, ValueError):
            senses.fault = DIVERGED
        learns = not (self._frozen or self._schedule.testing or self.mode in ENDING)
        lesson = self.learning.study(
            self._events, senses.model, self._transition, learns, self._notes
        )
        senses.offer(self.learning.known_model)
        self._tell_progress()
        return Record(
            self._tick,
            state,
            self._proposed,
            self.mode,
            self._progress,
            self._schedule.testing,
            self._skipped,
            self._interventions,
            tuple(self._notes),
            {**figures, **lesson.metrics} if figures else lesson.metrics or None,
            lesson.critic,
            lesson.job,
            self._targets.value,
        )

    def policy(self) -> Policy | None:
        """Return what the learner has learned, if anything."""
        arrays = self.learning.policy()
        self.fault = self.fault or self.learning.failure
        return None if arrays is None else Policy(self.learning.learner.name, self.info, arrays)

    def _begin_tick(self, events: Sequence[Event]) -> None:
        self._events = events
        self._notes: list[Note] = []
        self._interventions: tuple[Intervention, ...] = ()
        self._transition: Transition | None = None
        self._proposed = 0.0
        self._skipped = 0
        self._cut = False  # told to cut the drive at once

    def _obey(self, event: Event) -> None:
        match event.kind:
            case "stop" | "fault":
                self._end(event.kind, event.text)
                self._cut = True
            case "end":
                self._end("park" if self._parks and self.mode != "parking" else "end", event.text)
            case "interrupt":
                self._end("end", event.text)
            case "target":
                self._targets.ask(event.value, self._notes)
            case "poke" if self.info.simulated:
                self._notes.append(Note("push", f"the pole was poked by {event.value:+g} rad/s"))
            case "go":
                self._resets.go()

    def _see(self, sample: Sample) -> None:
        senses = self._senses
        senses.see(sample, self.mode == "resetting" and self._resets.manoeuvre is None)
        self._skipped = senses.ticks - 1
        self._waited += 1
        if senses.distrusted:
            self._interventions = ("distrust",)
        if senses.follows and self._acted_on is not None:
            self._transition = Transition(self._acted_on, sample.u, senses.state)
        self._acted_on = None
        if sample.happened:
            self._notes.append(Note("push", sample.happened))
        fault = senses.fault or self.learning.failure
        if self.mode != "disarmed" and (sample.fault or not sample.armed):
            fault, self._cut = (
                f"the plant disarmed itself: {sample.fault or 'no reason given'}",
                True,
            )
        if fault:
            self._end("fault", fault)

    def _command(self, sample: Sample) -> Command:
        """Walk through the modes to this tick's command."""
        schedule, resets, layout = self._schedule, self._resets, self.info.layout
        if self.mode == "disarmed":
            if not sample.armed:
                self._expect(REPLY_DEADLINE, f"the plant did not arm: {sample.fault or 'no reply'}")
                self._cut = True
                return ARM
            self._move("armed")
        errors = layout.errors(self._senses.state)
        if self.mode == "resetting" and resets.is_done(sample, errors):
            self._move("back-in-box")
            schedule.reset_done()
        schedule.advance(self._senses.ticks, layout.distance(errors), sample.reset, self._notes)
        pending = self._targets.advance(schedule.now, self._notes) or sample.pending
        if ending := schedule.ending(self._progress, pending):
            self._end("park" if self._parks else "end", ending)
            return STOP
        if self.mode == "running":
            judged = schedule.testing and self.info.can_reset  # a test is not helped by a reset
            if schedule.test_is_due(self._frozen or self.learning.trained):
                self._start_reset(self._test_start)
            elif not judged and resets.is_outside(self._senses.state, errors):
                self._leave_box()
        if self.mode == "running":
            self._acted_on, self._has_acted = self._senses.state, True
            return self._drive(self.learning.act(self._observe()))
        if self.mode == "fault":
            return STOP
        if resets.manoeuvre is not None:
            deadline = self._settings.reset_deadline
            self._expect(deadline, f"the pole was not back upright after {deadline:g} s")
            return self._drive(resets.manoeuvre.act(self._observe()))
        self._expect(REPLY_DEADLINE, "the plant did not carry out a reset")
        return COAST if self._waited % REPEAT_RESET else resets.request

    def _observe(self) -> Observation:
        senses = self._senses
        testing = self._frozen or self._schedule.testing or self.learning.trained
        target, now = self._targets.value, self._schedule.now
        return Observation(
            senses.state, senses.ahead, senses.model, testing, target, now, senses.u, senses.still
        )

    def _drive(self, proposed: float | None) -> Command:
        if proposed is None:
            self._end("fault", self.learning.failure or "")
            return STOP
        self._proposed = proposed
        u, interventions = self._safety.filter(proposed, self._u)
        self._interventions += interventions
        return Command("drive", u)

    def _wind_down(self, sample: Sample) -> Command:
        """Park if asked to, and brake a plant that would coast too far. Then stop."""
        if self.mode == "parking":
            senses, late = self._senses, self._waited * self.info.period > LONGEST_PARKING
            u = (
                None
                if late or not senses.model
                else self._mechanism.park(senses.model, senses.ahead)
            )
            if u is not None:
                return self._drive(u)
            self._move("end")
        cut = self._cut or self.mode == "stopped"
        # A learner's failure says nothing against the rig.
        trusting = self.mode != "fault" or bool(self.learning.failure and not self._senses.fault)
        u = None if cut else self._safety.brake(trusting)
        if u is not None:
            self._interventions += ("guard",)
            return Command("drive", u)
        if self.mode == "braking":
            self._move("stop")
        return STOP

    def _leave_box(self) -> None:
        if self._resets.manoeuvre is None and not self.info.can_reset:
            self._end("fault", self._resets.describe_exit(self._senses.state))
        else:
            if self._has_acted or not self._hands_over:  # the first swing-up is no reset
                self._notes.append(Note("reset", "the state left its box"))
            self._start_reset(None)

    def _start_reset(self, target: State | None) -> None:
        if self._resets.begin(target):
            self._move("left-box")
        else:
            self._schedule.reset_done()  # with no box to return to, a test starts where it is

    def _tell_progress(self) -> None:
        progress, manoeuvre = self.learning.progress, self._resets.manoeuvre
        if self.mode in ("parking", "braking"):
            progress = Progress(self.mode)
        elif self.mode in ENDING and self._tick:
            progress = self._progress
        elif self._schedule.testing:
            progress = Progress("testing", self._schedule.test_fraction)
        elif self.mode == "resetting" and manoeuvre is not None:
            progress = Progress(manoeuvre.stage, progress.fraction)
        if progress.stage != self._progress.stage:
            self._notes.append(Note("stage", progress.stage))
        self._progress = progress

    def _expect(self, deadline: float, failure: str) -> None:
        if self._waited * self.info.period > deadline:
            self._end("fault", failure)

    def _move(self, cause: Cause) -> None:
        self.mode, self._waited = TRANSITIONS[self.mode][cause], 0

    def _end(self, cause: Cause, reason: str) -> None:
        if cause in TRANSITIONS[self.mode]:
            if cause == "fault" or self.mode not in ENDING:
                self._notes.append(Note("fault" if cause == "fault" else "stop", reason))
            self._move(cause)
            self.fault = reason if cause == "fault" else None

"""One case inside this process, on the device's clock."""

import signal
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

from ...controller.contracts.errors import PlantError
from ...controller.contracts.listener import Inbox, Listener, Tick
from ...controller.contracts.records import Event
from ...controller.safety.modes import ENDING
from ...controller.storage.log.writer import LogWriter
from ..wiring import make_learner, run_plant
from .cable import Cable, HangError
from .cases import Case
from .device_time import DeviceTimeWorker, plant_on
from .injections import Saboteur
from .judge import Verdict, judge_ending, judge_log, judge_plant
from .scene import foreign_policy, set_up

AFTERMATH = 1.5  # s for which a run is followed after a passing fault
NOTICE = 5.0  # s after a lasting one
LONGEST_HOMING = 400.0  # s, beyond homing's own deadlines
CPU_LIMIT = 120.0  # s, for a loop that never lets device time pass


def run_directly(case: Case, folder: Path) -> Verdict:
    """Run a case and judge it."""
    from_start = case.kind.name in ("reversed from the start", "foreign policy")
    # A fault that is there from the start meets a swing-up only if the run begins with one.
    from_policy = case.kind.name == "reversed from the start" or case.seed % 4 == 0
    scene, at, random = set_up(case, from_policy and case.phase in ("swinging up", "holding"))
    at = 0.0 if from_start else at
    policy, frozen = scene.policy, False
    if case.kind.name == "foreign policy" and (foreign := foreign_policy(case, scene.config.sim)):
        policy, frozen = foreign, random.random() < 0.5
    config, cable, inbox = scene.config, scene.cable(), Inbox()
    learner = make_learner(config)
    verdict = Verdict(case, str(case.rig), case.phase)

    def strike() -> None:
        verdict.detail = Saboteur(cable, learner, inbox, random).inject(case.kind.name)

    if from_start:
        strike()
    else:
        cable.alarm = (at, strike)
    cable.deadline = at + LONGEST_HOMING
    timer = _Timer(cable, inbox, at, AFTERMATH if case.kind.run_must == "go on" else NOTICE)
    log = LogWriter(
        folder / "run.mcap",
        config=config.model_dump(mode="json"),
        learner=learner.name,
        seed=config.run.seed,
        policy=policy,
        frozen=frozen,
    )
    try:
        with _cpu_limit():
            verdict.ended = run_plant(
                config,
                plant_on(cable, config.rig),
                learner,
                DeviceTimeWorker(cable, rehearsing=False),
                policy=policy,
                frozen=frozen,
                listeners=[timer, log],
                inbox=inbox,
                clock=cable.clock,
                sleep=lambda seconds: None,
            ).fault
    except PlantError as error:
        verdict.ended = str(error)
    except HangError:
        verdict.violations["hang"] = f"still running {cable.t - at:.0f} s after the fault"
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        verdict.violations["traceback"] = f"{error!r} in {Path(place.filename).name}:{place.lineno}"
    if case.kind.name == "ordinary end" and not timer.rang:
        verdict.ended = verdict.ended or "as asked"
    if not verdict.violations:
        judge_ending(verdict)
    judge_plant(verdict, cable, at, let_go=cable.t)
    verdict.logged = timer.ticks > 0  # unless the plant never answered
    if verdict.logged:
        judge_log(verdict, log.path, timer.ticks)
    return verdict


class _Timer(Listener):
    """Ends the run `span` seconds after the fault, or after homing if that is later."""

    def __init__(self, cable: Cable, inbox: Inbox, at: float, span: float) -> None:
        self._cable, self._inbox = cable, inbox
        self._at, self._span = at, span
        self.ticks, self.rang = 0, False

    def tick(self, tick: Tick) -> None:
        if not self.ticks:
            self._at = max(self._at, self._cable.t)
        self.ticks += 1
        if self._cable.t >= self._at + self._span and tick.record.mode not in ENDING:
            self.rang = True
            self._inbox.append(Event("end", "the fault has played out"))


@contextmanager
def _cpu_limit() -> Iterator[None]:
    def give_up(*arguments: object) -> NoReturn:
        raise HangError

    before = signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, CPU_LIMIT)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.0)
        signal.signal(signal.SIGVTALRM, before)

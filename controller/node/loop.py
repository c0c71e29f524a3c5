"""The one loop that serves live runs, sweeps and the Python API.

    receive → core.decide → send → core.settle → hand a job to the worker → tell the listeners

Signals, keys, faults and a normal end all leave through the core's `stop` command. So does an
exception, after the core has braked; a second one leaves through `Plant.close`, which also stops.
"""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, cast

from ..contracts.errors import PlantError
from ..contracts.listener import Inbox, Listener, Tick
from ..contracts.plant import Plant, Sample, Simulated
from ..contracts.records import Command, Event, Note, Record
from ..safety.modes import ENDING
from ..worker.jobs import Worker

if TYPE_CHECKING:
    from .core import Core

PATIENCE = 10.0  # s for a sample that no clock paces: the first, and each one in lockstep
GLANCE = 0.02  # s between looks at the inbox during a long wait
PAUSE = 5e-4  # s; a command reaches a plant on this machine in less
AFTERMATH = 3.0  # s after the drive is cut, in which a simulated plant's hits still count
HIT_AFTERWARDS = Note("hit", "the plant hit an end stop after the drive was cut")


def run_loop(
    plant: Plant,
    core: "Core",
    worker: Worker,
    *,
    lockstep: bool,
    link_timeout: float,
    listeners: Sequence[Listener] = (),
    inbox: Inbox | None = None,
    clock: Callable[[], float] = time.perf_counter,
    sleep: Callable[[float], None] = time.sleep,
) -> None:
    """Run a connected plant until the core stops it, then close it.

    In real time it sleeps briefly after each command. The thread or process that passes the
    command on is often woken on this core, and would else wait there for a fit of milliseconds.
    """
    inbox = Inbox() if inbox is None else inbox
    pause = None if lockstep else partial(sleep, min(PAUSE, 0.05 * core.info.period))
    loop = _Loop(plant, core, _Jobs(worker, lockstep, inbox), [*listeners], inbox, clock, pause)
    timeouts = (max(link_timeout, PATIENCE) if lockstep else link_timeout, link_timeout)
    try:
        loop.turn(max(link_timeout, PATIENCE), *timeouts)
    except BaseException as error:
        with suppress(Exception):  # the first error is the one to tell
            loop.recover(error, link_timeout)
        raise
    finally:
        plant.close()


class _Jobs:
    """Hands jobs to the worker, and fetches their results.

    In lockstep a result goes into the core exactly `Job.ticks` ticks after the job came out of it,
    however long the work takes. In real time it goes in as soon as it is ready.
    """

    def __init__(self, worker: Worker, lockstep: bool, inbox: Inbox) -> None:
        self._worker, self._lockstep, self._inbox = worker, lockstep, inbox
        self._due: int | None = None  # ticks left until the running job's result is wanted

    def exchange(self, record: Record) -> tuple[Event, ...]:
        """Take a tick's job, if it has one, and return the answer for the next tick, if any."""
        if record.job is not None:
            self._worker.submit(record.job.work)
            self._due = record.job.ticks
        if self._due is None or record.mode in ENDING:
            return ()
        self._due -= 1
        answer = None if self._lockstep else self._worker.collect(0.0)
        while self._lockstep and self._due <= 0 and answer is None and not self._inbox:
            answer = self._worker.collect(GLANCE)
        if answer is None:
            return ()
        self._due = None
        return (answer,)


@dataclass
class _Loop:
    plant: Plant
    core: "Core"
    jobs: _Jobs
    listeners: list[Listener]
    inbox: Inbox
    clock: Callable[[], float]
    pause: Callable[[], None] | None
    unanswered: Sample | None = None
    telling: Listener | None = None
    over: bool = False

    def turn(self, first: float, later: float, ending: float) -> None:
        """Turn until the core stops. The time-outs are for the first sample and later ones."""
        plant, core, inbox, clock = self.plant, self.core, self.inbox, self.clock
        timeout = first
        events: tuple[Event, ...] = ()
        while not self.over:
            self.unanswered = sample = self._receive(timeout, ending)
            received = clock()
            while inbox:
                events += (inbox.popleft(),)
            command = core.decide(sample, events)
            try:
                for event in events:
                    if event.kind == "poke" and core.info.simulated:
                        cast(Simulated, plant).poke(event.value)
                _send(plant, command, sample)
            except PlantError as error:
                inbox.append(Event("fault", str(error)))
            sent, self.unanswered, self.over = clock(), None, command.kind == "stop"
            if self.pause:
                self.pause()
            record = core.settle()
            busy = clock() - received
            if self.over and core.info.simulated:
                with suppress(PlantError):
                    hits = cast(Simulated, plant).aftermath(AFTERMATH)
                    record = record._replace(notes=record.notes + (HIT_AFTERWARDS,) * hits)
            tick = Tick(sample, events, command, record, received, sent - received, busy)
            for listener in self.listeners:
                self.telling = listener
                listener.tick(tick)
            self.telling = None
            timeout, events = later, self.jobs.exchange(record)

    def recover(self, error: BaseException, timeout: float) -> None:
        """Brake after an exception, without the listener that raised it."""
        if isinstance(error, Exception):
            self.listeners = [each for each in self.listeners if each is not self.telling]
        if self.unanswered is not None:  # in lockstep, no other sample would come
            self.plant.drive(self.unanswered.seq, 0.0)
        self.inbox.append(Event("interrupt", f"ended by {type(error).__name__}"))
        self.turn(timeout, timeout, timeout)

    def _receive(self, timeout: float, ending: float) -> Sample | None:
        """Wait for a sample: briefly once the run is to end, and not at all if it is to stop."""
        began, inbox = self.clock(), self.inbox
        try:
            while True:
                kinds = {event.kind for event in tuple(inbox)} if inbox else ()
                if "stop" in kinds or "fault" in kinds:
                    return None
                # Lateness is judged before the last look, so that a stall of this process is not
                # taken for silence of the plant.
                told_to_end = "end" in kinds or "interrupt" in kinds
                late = self.clock() - began >= (ending if told_to_end else timeout)
                sample = self.plant.receive(0.0 if late else min(timeout, 2 * GLANCE))
                if sample is not None or late:
                    return sample
        except PlantError as error:
            inbox.append(Event("fault", str(error)))
        return None


def _send(plant: Plant, command: Command, sample: Sample | None) -> None:
    if command.kind == "stop":
        plant.stop()
    elif command.kind == "reset":
        plant.reset(command.state or {})
    elif sample is not None:
        if command.kind == "arm":
            plant.arm()
        plant.drive(sample.seq, command.u)

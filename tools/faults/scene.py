"""A rig, link and learner, and their run without a fault, which shows when each phase comes."""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from random import Random
from typing import NamedTuple

import numpy as np

from ...controller.contracts.errors import CheckFailedError, PlantError
from ...controller.contracts.learner import Policy
from ...controller.contracts.listener import Inbox, Listener, Tick
from ...controller.contracts.records import Event, Record
from ...plant_sim.settings import SimSettings
from ..config.loading import Config
from ..wiring import make_learner, run_plant
from .cable import PERIOD, Cable
from .cases import Case
from .device_time import DeviceTimeWorker, plant_on
from .rigs import Drawn, Family, Rig, config_for

LONGEST_REHEARSAL = 20.0  # s after homing
HOLDING_TIME = 2.0  # s that are rehearsed
RESETTING_TIME = 10.0
FOREIGN, FOREIGN_RIGS = 10**9, 12  # the seeds of the rigs whose policies the others are given


@dataclass(frozen=True)
class Scene:
    """Times are the device's, s."""

    config: Config
    link: str
    policy: Policy | None  # to start from
    learned: Policy | None
    first_tick: float
    moments: dict[str, list[float]]  # the samples of each phase

    def cable(self) -> Cable:
        """Return a fresh rig."""
        return Cable(self.link, self.config.sim, self.config.run.seed)


class Setting(NamedTuple):
    """Where and when a case's fault strikes."""

    scene: Scene
    at: float
    random: Random  # for the fault's size


def set_up(case: Case, deployed: bool) -> Setting:
    """Choose a moment in the case's phase. If `deployed`, the run starts from a learned policy."""
    random = Random(f"fault {case.seed}")
    learner = "paper" if case.phase == "resetting" else "gkadp"
    # A drawn rig that never gets to the phase cannot show what a fault does there.
    for rig in (case.rig, "belt"):
        scene = rehearse(rig, case.link, learner, deployed)
        if not scene.moments and case.kind.name == "no fault":  # the run will show why
            return Setting(scene, LONGEST_REHEARSAL, random)
        if (moments := scene.moments.get(case.phase)) and _applies(case, scene.config.sim):
            return Setting(scene, random.choice(moments), random)
    raise CheckFailedError(f"even without a fault, no run on belt gets to {case.phase}")


def foreign_policy(case: Case, sim: SimSettings) -> Policy | None:
    """Return a policy from another rig of the same kind, or if there is none from this one."""
    family: Family = "envelope" if (sim.kind, sim.actuator) == ("cart", "force") else "worn"
    others = (Drawn(family, FOREIGN + (case.seed + n) % FOREIGN_RIGS) for n in range(FOREIGN_RIGS))
    for rig in (*others, case.rig):
        other = config_for(rig, "zeromq", "gkadp").sim
        alike = (other.kind, other.actuator) == (sim.kind, sim.actuator)
        if alike and (policy := rehearse(rig, "zeromq", "gkadp", False).learned):
            return policy
    return None


def _applies(case: Case, sim: SimSettings) -> bool:
    """Only a motor's cart or arm can jam, and only an encoder on it can fail."""
    return case.kind.name not in ("jammed cart", "frozen cart encoder") or (
        sim.travels and sim.actuator == "force"
    )


def phase_of(record: Record) -> str:
    """Name the phase that a tick belongs to."""
    return "resetting" if record.mode == "resetting" else record.progress.stage


@cache
def rehearse(rig: Rig, link: str, learner: str, deployed: bool) -> Scene:
    """Run without a fault until the pole has been held for a while."""
    config = config_for(rig, link, learner)
    policy = rehearse(rig, link, learner, False).learned if deployed else None
    cable, inbox = Cable(link, config.sim, config.run.seed), Inbox()
    watch = _PhaseWatch(cable, inbox)
    try:
        finished = run_plant(
            config,
            plant_on(cable, config.rig),
            make_learner(config),
            DeviceTimeWorker(cable, rehearsing=True),
            policy=policy,
            listeners=[watch],
            inbox=inbox,
            clock=cable.clock,
            sleep=lambda seconds: None,
        )
    except PlantError:
        return Scene(config, link, policy, None, math.inf, {})
    homing = np.arange(10, round(watch.first_tick / PERIOD) - 10) * PERIOD
    moments = {"homing": homing.tolist(), **watch.moments} if finished.fault is None else {}
    return Scene(config, link, policy, finished.policy, watch.first_tick, moments)


class _PhaseWatch(Listener):
    def __init__(self, cable: Cable, inbox: Inbox) -> None:
        self._cable, self._inbox = cable, inbox
        self.first_tick = math.inf
        self.moments: dict[str, list[float]] = defaultdict(list)

    def tick(self, tick: Tick) -> None:
        now = self._cable.t
        self.first_tick = min(self.first_tick, now)
        if tick.sample is None or tick.record.tick < 2:
            return
        phase = phase_of(tick.record)
        # A plant that is reset by a jump shows it in the sample after the request.
        self.moments[phase].append(now + PERIOD * (tick.command.kind == "reset"))
        longest = RESETTING_TIME if "resetting" in self.moments else LONGEST_REHEARSAL
        held = len(self.moments.get("holding", ())) * PERIOD
        if held >= HOLDING_TIME or now - self.first_tick >= longest:
            self._inbox.append(Event("stop", "the rehearsal is over"))

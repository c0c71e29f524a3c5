"""Put the parts that a config names together, and run them."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from ..controller.contracts.cost import CostFunction, Demands
from ..controller.contracts.description import check_known, checked
from ..controller.contracts.learner import Learner, Policy
from ..controller.contracts.listener import Inbox, Listener, Tick
from ..controller.contracts.mechanism import Mechanism
from ..controller.contracts.plant import Plant, PlantInfo
from ..controller.mechanisms.registry import mechanism_for
from ..controller.node.core import Core
from ..controller.node.homing import home
from ..controller.node.loop import run_loop
from ..controller.node.score import Outcome, Score
from ..controller.storage.policy_file import check_fit
from ..controller.worker.jobs import Worker, one_blas_thread
from .config.loading import Config

MechanismMaker = Callable[[PlantInfo, Demands], Mechanism]


@dataclass(frozen=True)
class Finished:
    """A run that is over."""

    outcome: Outcome
    fault: str | None
    info: PlantInfo
    learner: Learner
    policy: Policy | None  # what was learned
    error: Exception | None = None  # what the learner raised


def make_learner(config: Config) -> Learner:
    """Return a new learner of the kind that `run.learner` names. Only that one is imported."""
    match config.run.learner:
        case "gkadp":
            from ..controller.learners.gkadp.learner import GkAdpLearner

            return GkAdpLearner(config.gkadp)
        case "paper":
            from ..controller.learners.paper.learner import PaperLearner

            return PaperLearner(config.paper)
        case "khdp":
            from ..controller.learners.khdp.learner import KhdpLearner

            return KhdpLearner(config.khdp)
        case "lqr":
            from ..controller.learners.lqr.learner import LqrLearner

            return LqrLearner()


def make_core(
    config: Config,
    info: PlantInfo,
    learner: Learner,
    policy: Policy | None = None,
    frozen: bool = False,
    *,
    cost_function: CostFunction | None = None,
    mechanism: MechanismMaker = mechanism_for,
) -> Core:
    """Return the core of a run that has not had its first tick, or refuse the run."""
    check_known(info)
    if policy is not None:
        check_fit(policy, info, learner.name)
    model = config.gkadp.model if learner.name == "gkadp" else "mechanical"
    demands = Demands(config.safety.limit, config.safety.slew, config.cost, cost_function, model)
    return Core(
        mechanism(info, demands),
        learner,
        run=config.run,
        safety=config.safety,
        test=config.test,
        policy=policy,
        frozen=frozen,
    )


def run_plant(
    config: Config,
    plant: Plant,
    learner: Learner,
    worker: Worker,
    *,
    policy: Policy | None = None,
    frozen: bool = False,
    listeners: Sequence[Listener] = (),
    inbox: Inbox | None = None,
    cost_function: CostFunction | None = None,
    mechanism: MechanismMaker = mechanism_for,
    clock: Callable[[], float] = time.perf_counter,
    sleep: Callable[[float], None] = time.sleep,
) -> Finished:
    """Connect the plant and run to the end. Closes the plant, the worker and the listeners."""
    with ExitStack() as stack:
        for listener in listeners:
            stack.callback(listener.close)
        stack.callback(worker.close)
        stack.callback(plant.close)
        stack.enter_context(one_blas_thread())
        info = checked(plant.connect(config.run.period, config.run.lockstep, config.run.seed))
        core = make_core(
            config, info, learner, policy, frozen, cost_function=cost_function, mechanism=mechanism
        )
        scorer = _Scorer(info)
        for listener in listeners:
            listener.start(info)
        inbox = Inbox() if inbox is None else inbox
        home(plant, core, listeners, inbox)
        run_loop(
            plant,
            core,
            worker,
            lockstep=config.run.lockstep,
            link_timeout=config.safety.link_timeout,
            listeners=[scorer, *listeners],
            inbox=inbox,
            clock=clock,
            sleep=sleep,
        )
        learned = core.policy()  # first, as a learner that raises here sets the fault
        return Finished(
            scorer.score.result(), core.fault, info, learner, learned, core.learning.error
        )


class _Scorer(Listener):
    def __init__(self, info: PlantInfo) -> None:
        self.score = Score(info)

    def tick(self, tick: Tick) -> None:
        self.score.add(tick.sample, tick.command, tick.record)

"""A lockstep run and the check of its log, beside a node that only answers."""

from collections.abc import Iterator
from statistics import median

from ...plant_sim.zmq.launch import simulator
from ..config.loading import load_config
from .plan import Plan
from .processes import GKADP, PYTHON, run_command
from .table import Row

OPTIONS = ()
PLANT_TIME = 600.0  # s
REPEATS = 3
TARGETS = {"`gkadp run --lockstep`": 100, "`gkadp replay --verify`": 200}


def measure(plan: Plan) -> Iterator[Row]:
    rounds = [_speeds(plan, f"{number}.mcap") for number in range(REPEATS)]
    echo, *speeds = map(median, zip(*rounds, strict=True))
    for (name, target), speed in zip(TARGETS.items(), speeds, strict=True):
        yield Row(
            f"{name}, {PLANT_TIME:g} s of `belt`, median of {REPEATS}",
            f"{speed:.0f}× real time",
            f"the echo node in lockstep {echo:.0f}×",
            f"≥ {target}×",
            speed >= target,
        )


def _speeds(plan: Plan, log: str) -> list[float]:
    """Return those of the echo node, the run and its check, each with its start-up."""
    with simulator(load_config("belt").sim) as address:
        commands: list[tuple[object, ...]] = [
            (*PYTHON, "-m", f"{__package__}.echo", address, PLANT_TIME, "lockstep"),
            (*GKADP, "run", "--lockstep", "--duration", PLANT_TIME, "--log", log),
            (*GKADP, "replay", log, "--verify"),
        ]
        return [PLANT_TIME / run_command(*words, folder=plan.folder).seconds for words in commands]

"""Time to hold from nothing, in real time, beside the fastest swing-up on the true physics."""

from collections.abc import Iterator
from math import inf
from statistics import median

from ...controller.contracts.errors import CheckFailedError
from ...plant_sim.swing_up import fastest_swing_up
from ..api import run
from ..config.loading import load_config
from .plan import Plan
from .table import Row

OPTIONS = ("seeds",)
FIRST_SEED = 30_000
# Either figure meets a preset's target: s in all, or s above the fastest swing-up found.
TARGETS = {
    **dict.fromkeys(("belt", "rack", "short-track", "pilco"), (0.0, 0.6)),
    "qube": (2.5, 0.0),
    **dict.fromkeys(("stepper-arm", "stepper-cart", "torque-pendulum"), (4.0, 1.5)),
}


def measure(plan: Plan) -> Iterator[Row]:
    for preset, (seconds, margin) in TARGETS.items():
        limit = fastest_swing_up(load_config(preset).sim)
        if limit is None:
            raise CheckFailedError(f"the search found no swing-up on {preset} to compare with")
        target = max(seconds, limit + margin)
        times = [_time_to_hold(preset, FIRST_SEED + n) for n in range(plan.seeds)]
        yield Row(
            f"Time to hold on `{preset}`, median and worst of {plan.seeds}",
            f"{median(times):.1f} s, {max(times):.1f} s",
            f"fastest found {limit:.1f} s",
            f"≤ {target:.1f} s",
            median(times) <= target,
        )


def _time_to_hold(preset: str, seed: int) -> float:
    result = run(preset, seed=seed, log=False, overrides=["run.hold=4.3", "run.patience=20"])
    return inf if result.outcome.time_to_hold_s is None else result.outcome.time_to_hold_s

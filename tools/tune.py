"""Search for the constants of `Tuning`: `python -m gkadp.tools.tune PART GENERATIONS RIGS`.

PART is gkadp, lqr or holding. It is an evolution strategy on the logarithms of that part's
constants: each rig runs with a random step and with its opposite, and the constants move toward
the better of each pair. Rigs come from the envelopes, so the presets' figures stay a fair test.
"""

import sys
from dataclasses import replace
from typing import Any

import numpy as np

from ..controller.contracts.balancing import Balancing
from ..controller.contracts.cost import Demands
from ..controller.contracts.listener import Listener, Tick
from ..controller.contracts.mechanism import Mechanism
from ..controller.contracts.plant import PlantInfo
from ..controller.mechanisms.cart.tuning import Terms, Tuning
from ..controller.mechanisms.registry import mechanism_for
from ..controller.worker.jobs import InlineWorker
from ..plant_sim.local import LocalPlant
from .config.loading import Config
from .sweep.plan import Case
from .sweep.runner import run_tasks
from .wiring import make_learner, run_plant

SPREAD = 0.3  # of each logarithm
STRIDE = 1.5  # times the mean of the better steps
DRAWS = ("clean", "worn-cart", "worn-rotary")
FIRST_SEED = 10**6
SWINGING = ("run.patience=10", "run.hold=4.2")
SETTINGS = {
    "gkadp": ("run.learner=gkadp", *SWINGING),
    "lqr": ("run.learner=lqr", *SWINGING),
    "holding": ("run.learner=lqr", "run.duration=12"),
}
SCREENED = 4  # rigs drawn for each that holding is tuned on; most balance with any constants
FAILURE = 3.0  # added to the cost of a run that is not held
REGULATOR = ("acceleration_scale", "position_scale")

Constants = dict[str, float]


def flatten(tuning: Tuning) -> Constants:
    """Return every constant by name."""
    plain = {name: x for name, x in tuning._asdict().items() if isinstance(x, float)}
    parts: dict[str, dict[Any, float]] = {
        "terms": tuning.terms._asdict(),
        "first_widths": dict(enumerate(tuning.first_widths)),
        "balancing": tuning.balancing._asdict(),
    }
    return {f"{part}.{name}": x for part in parts for name, x in parts[part].items()} | plain


def unflatten(constants: Constants) -> Tuning:
    """Undo `flatten`."""
    terms, widths, balancing = (
        tuple(x for name, x in constants.items() if name.startswith(f"{part}."))
        for part in ("terms", "first_widths", "balancing")
    )
    plain = {name: x for name, x in constants.items() if "." not in name}
    return Tuning(Terms._make(terms), widths, Balancing._make(balancing), **plain)


class Unsteadiness(Listener):
    """After a second of holding, each tick costs (angle / 0.05 rad)², up to 9, and its chatter."""

    def __init__(self) -> None:
        self._holding, self._u = 0, 0.0
        self.costs: list[float] = []

    def tick(self, tick: Tick) -> None:
        self._holding += tick.record.progress.stage == "holding"
        change, self._u = tick.command.u - self._u, tick.command.u
        if self._holding > 50 and tick.sample and tick.sample.truth:
            self.costs.append(min((tick.sample.truth[0] / 0.05) ** 2, 9.0) + change * change)


def cost_of(task: tuple[str, Constants, Config]) -> float:
    """Return the cost of one run with these constants."""
    part, constants, config = task

    def tuned(info: PlantInfo, demands: Demands) -> Mechanism:
        mechanism: Any = mechanism_for(info, demands)
        return replace(mechanism, tuning=unflatten(constants))  # type: ignore[no-any-return]

    plant, learner, watch = LocalPlant(config.sim), make_learner(config), Unsteadiness()
    run = run_plant(config, plant, learner, InlineWorker(), mechanism=tuned, listeners=[watch])
    if part == "holding":
        return float(np.mean(watch.costs)) if watch.costs else np.nan
    return run.outcome.cost + FAILURE * (not run.outcome.held)


def tune(part: str, generations: int, rigs: int, workers: int | None = None) -> Tuning:
    """Return the constants after some generations."""
    centre, rng = flatten(Tuning()), np.random.default_rng(0)
    names = [name for name in centre if _part_of(name, list(centre)) == part]
    names += REGULATOR * (part == "holding")

    def costs(tasks: list[tuple[Constants, Config]]) -> Any:
        whole = [(part, *task) for task in tasks]
        return np.array(run_tasks(cost_of, whole, workers=workers, label=None))

    count = rigs * (SCREENED if part == "holding" else 1)
    cases = [Case({}, SETTINGS[part], FIRST_SEED + n, DRAWS[n % len(DRAWS)]) for n in range(count)]
    configs = run_tasks(Case.config, cases, workers=workers, label=None)
    if count > rigs:
        worst = np.argsort(-costs([(centre, config) for config in configs]))[:rigs]
        configs = [configs[index] for index in worst]
    for generation in range(generations):
        steps = SPREAD * rng.standard_normal((rigs, len(names)))
        pairs = [(step * way, c) for step, c in zip(steps, configs, strict=True) for way in (1, -1)]
        found = costs([(_moved(centre, names, step), config) for step, config in pairs])
        gains = np.nan_to_num(np.sqrt(found[1::2]) - np.sqrt(found[::2]))
        votes = np.tanh(gains / (np.abs(gains).mean() + 1e-12))  # so that no one fall decides
        centre = _moved(centre, names, STRIDE * votes @ steps / rigs)
        print(f"generation {generation + 1}: mean cost {np.nanmean(found):.3f}", file=sys.stderr)
    return unflatten(centre)


def _part_of(name: str, names: list[str]) -> str:
    if name.startswith("balancing."):
        return "holding"
    return "lqr" if names.index(name) >= names.index("energy_gain") else "gkadp"


def _moved(centre: Constants, names: list[str], step: Any) -> Constants:
    factors = zip(names, np.exp(step).tolist(), strict=True)
    return centre | {name: float(f"{centre[name] * factor:.3g}") for name, factor in factors}


if __name__ == "__main__":
    print(tune(sys.argv[1], int(sys.argv[2]), int(sys.argv[3])))

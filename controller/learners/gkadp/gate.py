"""The gate: a critic reaches the motor only after it has reached the goal on perturbed models."""

from typing import NamedTuple

import numpy as np

from ...contracts.layout import Layout
from ...contracts.numbers import Array, wrap
from ...contracts.study import planned
from ...feedback.catch import Catch
from .critic import Critic

ROLLOUTS = 12
LONGEST = 25.0  # s
BALANCED_LEVEL = 0.5  # of the regulator
WITHIN = 0.95  # of each limited signal's range


class Verdict(NamedTuple):
    """How a critic did."""

    share: float  # of the rollouts that reached the goal within the limits
    time: float  # s, their mean, with twice the time allowed for each that did not
    nearest: float  # the least distance of any from the goal, in tolerances
    visited: Array  # states, as columns


@np.errstate(over="ignore", invalid="ignore")  # a rollout that runs away just fails
def judge(critic: Critic, layout: Layout, seed: int, slew: float | None = None) -> Verdict:
    """Roll the closed loop out from the objective's starts. One seed gives one set of trials."""
    objective, rng = critic.objective, np.random.default_rng(seed)
    regulator, model = objective.regulator, objective.dynamics
    state = tuple(objective.start_states(ROLLOUTS, rng))
    plants = model.perturbed(rng, ROLLOUTS)

    step = min(0.5 * objective.hold, 0.05)
    substeps = max(2, model.stable_steps(1.2 * step))
    longest, arrived = LONGEST, BALANCED_LEVEL
    if planned(objective):  # a step of its model is dear, and its regulator needs short ones
        step, substeps = objective.hold, 1
        longest, arrived = objective.horizon * step, objective.catch_levels[0]
    times = np.full(ROLLOUTS, np.inf)
    going = np.ones(ROLLOUTS, bool)
    catch, effort = Catch(), np.zeros(ROLLOUTS, np.float32)
    most_change = slew * step if slew else np.inf
    visited, now, deadline = [], 0.0, longest
    while going.any() and now < deadline:
        states = np.array(state)
        for index in layout.angles:
            states[index] = wrap(states[index])
        visited.append(states[:, going])
        level = regulator.level(tuple(states))
        times[going & (level < arrived)] = now
        going &= level >= arrived
        for index in layout.limited:
            signal = layout.signals[index]
            going &= (
                np.abs(states[index] - (signal.low + signal.high) / 2) < WITHIN * signal.half_range
            )
        if np.isfinite(times).any():  # stragglers far behind the first count as failures
            deadline = min(deadline, 2.0 * now + 4.0)
        balancing = np.clip(regulator.effort(tuple(states)), -model.max_effort, model.max_effort)
        caught = catch.update(regulator, tuple(states), objective.catch_levels)
        wanted = np.where(caught, balancing, critic.best_efforts(states))
        effort = np.clip(wanted, effort - most_change, effort + most_change) * going
        for _ in range(substeps):
            state = plants.step(state, effort, step / substeps)
        now += step
    everywhere = np.concatenate(visited, axis=1)
    return Verdict(
        float(np.isfinite(times).mean()),
        float(np.where(np.isfinite(times), times, 2.0 * deadline).mean()),
        _nearest(layout, everywhere),
        everywhere,
    )


def _nearest(layout: Layout, states: Array) -> float:
    errors = states - np.array(layout.goal)[:, None]
    for index in layout.angles:
        errors[index] = wrap(errors[index])
    tolerances = np.array([signal.tolerance for signal in layout.signals])[:, None]
    return float((np.abs(errors) / tolerances).max(axis=0).min())

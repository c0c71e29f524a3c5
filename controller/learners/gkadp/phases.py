"""The paper's two phases and its sample refinement, in batch form on the model."""

import numpy as np

from ...contracts.dynamics import Objective
from ...contracts.numbers import Array
from ...contracts.study import planned
from ...kernels.evidence import maximise_evidence
from ...kernels.gaussian import Kernel
from ...kernels.refinement import Utility, choose_additions
from ...kernels.regression import inverse_factor
from ...kernels.selection import select_ald
from .critic import Critic, feature_rows, from_logarithm, to_logarithm, try_efforts

RIDGE = 5.5e-5  # for each backed-up state
WORST_VALUE = 3.0  # horizons
ALD_CANDIDATES = 2  # for each sample; among more, ALD would pick only the outskirts

EVIDENCE_STEP = 0.3  # η of phase 1
EVIDENCE_ITERATIONS = 4
WIDEST_MOVE = 4.0  # the factor by which evidence may move a squared width from its start
SAMPLE_NOISE = 0.02  # of the values' variance


def iterate_values(
    objective: Objective, widths: Array, samples: Array, states: Array, sweeps: int
) -> Critic:
    """Phase 2: repeat y ← min over efforts of c + w·V(z′), then fit V to y by ridge regression.

    Both kernel matrices are computed once, so a sweep is two matrix-vector products.
    """
    kernel, centres = Kernel(widths, mirror=objective.mirror), feature_rows(objective, samples)
    here = kernel.cross(feature_rows(objective, states), centres)
    mean_row = here.mean(axis=0)
    here -= mean_row  # so that the level is the mean value, and free of the ridge
    normal = (here.T @ here).astype(np.float64)
    normal.flat[:: len(normal) + 1] += RIDGE * len(here)
    root = inverse_factor(normal)
    with np.errstate(over="ignore", invalid="ignore"):  # a model may run away from a rare state
        tried = try_efforts(objective, states)
    cost = np.nan_to_num(tried[0], nan=np.inf)
    weight, features = np.nan_to_num(tried[1]), np.nan_to_num(tried[2], posinf=0.0, neginf=0.0)
    if planner := planned(objective):
        cost = cost - planner.bonus(states)
        # One horizon. More sweeps add little to the value, and much to the ripples of its fit.
        sweeps = min(sweeps, round(objective.horizon / len(planner.plans)))
    there = kernel.cross(features, centres)
    weights, level = np.zeros(len(centres), np.float32), 0.5 * objective.horizon
    if planner:
        level = float(to_logarithm(np.array(level)))
    for _ in range(sweeps):
        sums = (there @ weights + level).reshape(cost.shape)
        ahead = from_logarithm(sums) if planner else np.maximum(sums, 0.0)
        targets = np.minimum((cost + weight * ahead).min(axis=0), WORST_VALUE * objective.horizon)
        targets = to_logarithm(targets) if planner else targets
        mean = float(targets.mean())
        weights = (root.T @ (root @ ((targets - mean) @ here))).astype(np.float32)
        level = mean - float(mean_row @ weights)
    return Critic(objective, widths, samples, weights, level)


def choose_samples(objective: Objective, widths: Array, states: Array, count: int) -> Array:
    """Return the states that carry the critic. A known mechanism spreads its first ones evenly."""
    if planned(objective) is None:
        return states[:, :count].copy()
    candidates = feature_rows(objective, states[:, : ALD_CANDIDATES * count])
    return states[:, select_ald(Kernel(widths), candidates, count)]


def move_widths(critic: Critic) -> Array:
    """Phase 1: θ ← θ + η·(f − θ) in log space, where f maximises the sample values' evidence."""
    start, values = _process(critic)
    first, mirror = critic.objective.first_widths, critic.objective.mirror
    low = Kernel(first / WIDEST_MOVE, 0.05 * start.signal, 0.1 * start.noise, mirror)
    high = Kernel(first * WIDEST_MOVE, 20.0 * start.signal, 10.0 * start.noise, mirror)
    best = maximise_evidence(start, critic.centres, values, low, high, EVIDENCE_ITERATIONS)
    widths: Array = start.widths * (best.widths / start.widths) ** EVIDENCE_STEP
    return widths


def refine_samples(critic: Critic, visited: Array, count: int) -> Array:
    """Return the `count` visited states that are best by the utility of equation 40."""
    kernel, values = _process(critic)
    centres = critic.centres.astype(np.float64)
    candidates = feature_rows(critic.objective, visited).astype(np.float64)
    rows, _ = choose_additions(kernel, centres, values, candidates, count, Utility())
    return visited[:, rows]


def _process(critic: Critic) -> tuple[Kernel, Array]:
    """Return the critic as a Gaussian process: its kernel, and its samples' backed-up values.

    The critic's own values would not do, since the present widths explain them best of all.
    """
    values = critic.trial_costs(critic.samples).min(axis=0)
    values = to_logarithm(values) if planned(critic.objective) else values
    values = (values - values.mean()).astype(np.float64)
    spread = float(values.var()) + 1e-9
    return critic.kernel._replace(signal=0.5 * spread, noise=SAMPLE_NOISE * spread), values

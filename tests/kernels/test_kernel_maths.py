"""The shared kernel maths, against plain formulas and finite differences."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from gkadp.controller.kernels.evidence import log_evidence, maximise_evidence
from gkadp.controller.kernels.gaussian import Kernel
from gkadp.controller.kernels.refinement import Utility, choose_additions, choose_survivors
from gkadp.controller.kernels.regression import cholesky, mean, solve, variance
from gkadp.controller.kernels.selection import select_ald

quick = settings(max_examples=15, derandomize=True, deadline=None)


@st.composite
def problems(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10_000)))
    size = draw(st.integers(1, 5))
    mirror = rng.choice([-1.0, 1.0], size) if draw(st.booleans()) else None
    kernel = Kernel(rng.uniform(0.1, 2, size), rng.uniform(0.3, 3), rng.uniform(0.01, 0.3), mirror)
    samples, points = rng.uniform(-1, 1, (2, 12, size))
    return kernel, samples, rng.normal(size=12), points


def plain(kernel, a, b):
    signs = [1.0] if kernel.mirror is None else [1.0, kernel.mirror]
    return sum(
        kernel.signal * np.exp(-0.5 * ((a[:, None] - sign * b) ** 2 / kernel.widths).sum(axis=2))
        for sign in signs
    )


def plain_moments(kernel, samples, values, points):
    inverse = np.linalg.inv(plain(kernel, samples, samples) + kernel.noise * np.eye(len(samples)))
    cross = plain(kernel, points, samples)
    return cross @ inverse @ values, np.diag(
        plain(kernel, points, points) - cross @ inverse @ cross.T
    )


@quick
@given(problems())
def test_mean_and_variance_follow_equations_6_and_7(problem):
    kernel, samples, values, points = problem
    means, variances = plain_moments(*problem)
    weights = solve(kernel.gram(samples), values)
    assert mean(kernel, samples, weights, points) == pytest.approx(means, abs=1e-9)
    assert variance(kernel, samples, points) == pytest.approx(variances, abs=1e-9)


@quick
@given(problems())
def test_single_precision_stays_single(problem):
    kernel, samples, _, points = problem
    matrix = kernel.cross(points.astype(np.float32), samples.astype(np.float32))
    assert matrix.dtype == np.float32
    assert matrix == pytest.approx(plain(kernel, points, samples), abs=1e-4)


@quick
@given(problems())
def test_evidence_is_a_normal_density_and_its_gradient_is_right(problem):
    kernel, samples, values, _ = problem

    def density(logs):
        return multivariate_normal(cov=kernel.with_logs(logs).gram(samples)).logpdf(values)

    evidence, gradient = log_evidence(kernel, samples, values)
    logs = kernel.logs()
    slopes = [(density(logs + h) - density(logs - h)) / 2e-5 for h in 1e-5 * np.eye(len(logs))]
    assert evidence == pytest.approx(density(logs))
    assert gradient == pytest.approx(slopes, rel=1e-4, abs=1e-5)


def test_evidence_finds_the_widths_that_drew_the_values_and_keeps_its_bounds():
    rng = np.random.default_rng(0)
    truth = Kernel(np.array([0.05, 1.0]), 1.0, 1e-3)
    samples = rng.uniform(-1, 1, (120, 2))
    values = cholesky(truth.gram(samples)) @ rng.normal(size=120)
    low, high = Kernel(np.full(2, 1e-3), 1.0, 1e-5), Kernel(np.full(2, 1e2), 1.0, 1.0)
    found = maximise_evidence(Kernel(np.full(2, 0.3), 1.0, 0.1), samples, values, low, high, 50)
    assert found.widths == pytest.approx(truth.widths, rel=0.35)
    assert found.signal == 1.0


def test_identical_samples_are_solved_and_nonsense_is_refused():
    kernel, samples = Kernel(np.ones(2)), np.zeros((5, 2))
    weights = solve(kernel.gram(samples), np.ones(5))
    assert mean(kernel, samples, weights, samples) == pytest.approx(1.0)
    assert list(select_ald(kernel, samples, 3)) == [0]
    for matrix in (-np.eye(3), np.full((3, 3), np.nan)):
        with pytest.raises(np.linalg.LinAlgError):
            cholesky(matrix)


@quick
@given(problems())
def test_ald_keeps_what_the_online_rule_keeps(problem):
    kernel, samples, _, _ = problem
    kernel, kept = kernel._replace(noise=0.0), [0]
    for row in range(1, len(samples)):
        if variance(kernel, samples[kept], samples[row : row + 1])[0] > 0.1:
            kept.append(row)
    assert list(select_ald(kernel, samples, 99, threshold=0.1)) == kept


@quick
@given(problems())
def test_refinement_ranks_by_equation_40(problem):
    kernel, samples, values, points = problem

    def utilities(known, known_values, at):
        means, variances = plain_moments(kernel, known, known_values, at)
        return (means - values.min()) / np.ptp(values) - 0.15 * np.log(variances)

    rows, _ = choose_additions(kernel, samples, values, points, 3, Utility(), one_by_one=False)
    assert list(rows) == list(np.argsort(utilities(samples, values, points))[:3])

    rows, means = choose_additions(kernel, samples, values, points, 2, Utility())
    after = utilities(np.vstack([samples, points[rows[:1]]]), np.append(values, means[0]), points)
    after[rows[0]] = np.inf
    assert rows[1] == np.argmin(after)

    kept = choose_survivors(kernel, samples, values, 8, Utility())
    assert set(kept) == set(np.argsort(utilities(samples, values, samples))[:8])


def test_importing_the_maths_leaves_scipy_alone():
    code = (
        "import sys; from gkadp.controller.kernels import evidence, refinement;"
        "sys.exit('scipy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0

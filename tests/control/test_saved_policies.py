"""A saved policy may come from another rig, so nothing in it is believed."""

import math

import numpy as np
import pytest
from control_kit import Scripted, simulate


@pytest.fixture(scope="module")
def policy():
    return simulate("belt", "run.hold=1").finished.policy


def most_turns(run):
    """Return the most turns that the pole made without turning back."""
    steps = np.diff(np.unwrap(run.truth[:, 0]))
    stretches = np.split(steps, np.flatnonzero(steps[1:] * steps[:-1] < 0) + 1)
    return max(abs(stretch.sum()) for stretch in stretches) / math.tau


@pytest.mark.parametrize("frozen", [False, True])
@pytest.mark.parametrize("change", ["sim.drag=1", "sim.full_force=25"])
def test_the_guard_does_not_believe_the_policys_model(policy, change, frozen):
    run = simulate("belt", change, "run.duration=5", policy=policy, frozen=frozen)
    assert (run.fault, run.outcome.end_stop_hits) == (None, 0)


@pytest.mark.parametrize(
    "changes",
    [
        ["sim.pole_length=0.42"],
        ["sim.pole_length=0.437", "sim.full_force=3.5"],
        ["sim.pole_length=0.323", "sim.full_force=6.5", "sim.drag=6.2"],
        ["sim.drag=11.6"],
    ],
    ids=" ".join,
)
def test_a_frozen_policy_holds_on_a_rig_that_differs(policy, changes):
    run = simulate("belt", *changes, "run.hold=4.5", policy=policy, frozen=True)
    assert run.outcome.held
    assert most_turns(run) < 3


def test_where_it_cannot_it_names_the_difference(policy):
    run = simulate("belt", "sim.full_force=1.5", "sim.pivot_damping=1", policy=policy, frozen=True)
    assert "its gain is" in run.fault


def test_no_learner_whirls_the_pole():
    def pump(tick, seen):
        angle, rate, position, velocity = seen.ahead
        return -math.copysign(0.6, rate * math.cos(angle)) - 0.5 * position - 0.1 * velocity

    run = simulate("pilco", "run.duration=15", learner=Scripted(pump))
    assert run.interventions("whirl")
    assert 2 < most_turns(run) < 5


def test_a_policy_that_stays_within_the_deadband_raises_no_alarm():
    exact = ("sim.report_speeds=false", "sim.noise=[0,0,0,0]", "run.hold=1")
    gentle = simulate("pilco", *exact).finished.policy
    run = simulate(90001, "run.duration=6", "sim.deadband_up=0.3", policy=gentle, frozen=True)
    assert run.fault is None
    assert np.cos(run.truth[:, 0]).max() > 0.0

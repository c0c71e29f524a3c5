"""The default learner, from knowing nothing to holding the pole."""

from dataclasses import replace

import numpy as np
import pytest
from control_kit import RIGS, simulate

from gkadp.controller.contracts.errors import InputError
from gkadp.controller.contracts.learner import Job
from gkadp.controller.learners.gkadp.critic import Critic
from gkadp.controller.learners.gkadp.gate import judge
from gkadp.controller.learners.gkadp.learner import GkAdpLearner


@pytest.fixture(scope="module")
def policy():
    return simulate("belt", "run.hold=1").finished.policy


@pytest.mark.parametrize("rig", [*RIGS, "pilco"])
def test_presets_are_swung_up_and_held_gently(rig):
    run = simulate(rig, "run.seed=7")
    assert run.outcome.held
    assert run.outcome.time_to_hold_s < 6
    assert run.outcome.hold_angle_rms < 0.01
    assert run.outcome.hold_position_max < 0.03
    assert np.abs(run.commands[-150:]).max() < 0.4
    assert run.notes("stage")[:3] == ["exploring", "learning", "swinging up"]
    assert run.notes("stage")[-1] == "holding"


@pytest.mark.parametrize("rig", [4, 9, 20])
def test_rigs_from_the_envelope_are_held(rig):
    assert simulate(rig, "run.hold=4.5", "run.patience=25").outcome.held


def test_it_starts_from_a_swinging_pole_off_centre():
    assert simulate("short-track", "sim.start=[2.0, 1.0, 0.12, 0.0]").outcome.held


def test_the_papers_cart_pole_is_centred_from_few_steps():
    outcome = simulate("paper-cartpole", "run.learner=gkadp").outcome
    assert outcome.centred
    assert outcome.ticks_before_test <= 250


def test_it_swings_up_again_after_a_knock_on_a_changed_plant():
    change = "sim.changes=[{at = 5.0, add_tip_mass = 0.023, drag_factor = 1.5}]"
    run = simulate("belt", change, "sim.pushes=[{at = 6.0, angle_rate = -4.0}]", "run.duration=20")
    assert run.notes("fall")
    assert run.outcome.held
    assert run.outcome.time_to_hold_s < 16
    length = run.finished.policy.arrays["model"][0] ** -1 * 9.81
    assert length == pytest.approx(0.38 * (1 / 3 + 0.3) / 0.8, rel=0.03)


def test_a_frozen_policy_holds_and_stays_as_it_is(policy):
    run = simulate("belt", "run.seed=3", policy=policy, frozen=True)
    assert run.outcome.held
    assert "exploring" not in run.notes("stage")[1:]
    assert not any(tick.record.job for tick in run.ticks)
    for name, array in policy.arrays.items():
        assert np.array_equal(run.finished.policy.arrays[name], array)


def test_the_kernel_weights_decide_the_swing_up_and_the_gate_sees_it(policy):
    wrong = {**policy.arrays, "weights": -policy.arrays["weights"]}
    run = simulate("belt", "run.duration=8", policy=replace(policy, arrays=wrong), frozen=True)
    assert np.abs(run.truth[:, 0]).min() > 1.5
    assert judge(Critic.from_arrays(wrong), policy.info.layout, seed=0).share == 0
    assert judge(Critic.from_arrays(policy.arrays), policy.info.layout, seed=0).share == 1


def test_the_loop_and_the_gate_seek_the_same_optimum(policy):
    critic = Critic.from_arrays(policy.arrays)
    states = critic.objective.spread_states(200, np.random.default_rng(0))
    one_by_one = [critic.best_effort(tuple(state)) for state in states.T.tolist()]
    assert np.quantile(np.abs(critic.best_efforts(states) - one_by_one), 0.95) < 0.01


def test_failed_rounds_leave_the_last_good_policy_running():
    class Unlucky(GkAdpLearner):
        def next_job(self):
            job = super().next_job()
            return Job(lambda: np.linalg.cholesky(-np.eye(2)), 5) if job and self.trained else job

    run = simulate("rack", "sim.changes=[{at=0.9, force_factor=0.8}]", learner=Unlucky())
    assert "LinAlgError" in run.notes("warning")[0]
    assert run.outcome.held


def test_a_rig_that_is_too_weak_is_told_so():
    run = simulate("belt", "sim.full_force=1.5", "sim.pivot_damping=1.5")
    assert "too weak" in run.fault
    assert run.outcome.end_stop_hits == 0


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("weights", lambda array: array[:-1]),
        ("model", lambda array: array[:3]),
        ("model", lambda array: -array),
        ("model", lambda array: np.where(np.arange(len(array)) == 9, 500.0, array)),
        ("scales", lambda array: 0 * array),
        ("scales", lambda array: 1e9 * array),
        ("quadratic", lambda array: -array),
        ("widths", lambda array: -array),
    ],
)
def test_a_damaged_policy_is_refused(policy, name, damage):
    arrays = {**policy.arrays, name: damage(policy.arrays[name])}
    with pytest.raises(InputError, match="policy"):
        simulate("belt", policy=replace(policy, arrays=arrays), frozen=True)

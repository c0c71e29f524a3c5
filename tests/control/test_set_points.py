"""Set-points, scheduled events, the handover, and plants that are refused."""

import math

import pytest
from control_kit import Scripted, simulate

from gkadp.controller.contracts.errors import InputError, PlantError
from gkadp.controller.contracts.plant import PlantInfo
from gkadp.tools.config.loading import load_config
from gkadp.tools.wiring import make_core

LQR = "run.learner=lqr"


def test_a_run_waits_for_each_step_and_scores_it():
    run = simulate("rack", LQR, "run.targets=[{at=9.0, position=0.1, period=6.0}]")
    steps = run.outcome.steps
    assert [(step.at_s, step.target) for step in steps[:3]] == [(9, 0.1), (12, -0.1), (15, 0.1)]
    assert all(step.settling_s < 2.5 and step.overshoot < 0.2 for step in steps[:3])
    assert (run.outcome.held, run.notes("fall")) == (True, [])


def test_a_target_beyond_the_guard_is_refused():
    with pytest.raises(InputError, match=r"0.29 m is beyond the guard's ±0.276 m"):
        simulate("belt", "run.targets=[{at=1.0, position=0.29}]")
    with pytest.raises(InputError, match=r"±1.95 rad"):  # it leaves room for lost steps
        simulate("stepper-arm", "run.targets=[{at=1.0, position=2.1}]")
    with pytest.raises(InputError, match="no cart or arm"):
        simulate("torque-pendulum", "run.targets=[{at=1.0, position=0.1}]")


@pytest.mark.parametrize(("rate", "falls"), [(1.0, 0), (6.0, 1)])
def test_a_push_is_named_and_only_a_fall_is_a_fall(rate, falls):
    run = simulate("rack", LQR, f"sim.pushes=[{{at=12.0, angle_rate={rate}}}]")
    assert len(run.notes("push")) == 1
    assert len(run.notes("fall")) == len(run.outcome.recoveries) == falls
    assert run.outcome.first_hold_s < 4 and run.outcome.held


def test_the_handover_gives_a_balancing_law_an_upright_pole():
    def law(tick, seen):
        return [sum(k * x for k, x in zip((6.0, 0.9, 1.5, 2.6), seen.ahead, strict=True))]

    learner = Scripted(law)
    run = simulate("rack", "run.handover=true", learner=learner)
    assert (run.outcome.held, run.outcome.resets) == (True, 0)
    assert max(abs(seen.state[0]) for seen in learner.seen) < 0.2


@pytest.mark.parametrize(
    ("info", "error", "cause"),
    [
        (PlantInfo("rig", 0.02, ("angle", "x")), PlantError, "sends 'x'"),
        (PlantInfo("rig", 0.02, ("angle", "position")), InputError, r"track=math\.inf"),
        (PlantInfo("rig", 0.02, ("angle",), mechanism="rotary"), PlantError, "no position"),
    ],
)
def test_a_plant_that_could_not_be_guarded_is_refused(info, error, cause):
    with pytest.raises(error, match=cause):
        make_core(load_config(None), info, Scripted(None))


def test_a_track_may_be_endless_if_the_plant_says_so():
    info = PlantInfo("rig", 0.02, ("angle", "position"), track=math.inf)
    assert make_core(load_config(None), info, Scripted(None)).mode == "disarmed"

"""A rig that is wired wrongly or breaks is named, and a single bad sample is shrugged off."""

import math

import pytest
from control_kit import RIGS, Scripted, simulate

LQR = "run.learner=lqr"


def edit(index, change, when=lambda seq: True):
    def tamper(sample):
        values = list(sample.values)
        if when(sample.seq):
            values[index] = change(values[index])
        return sample._replace(values=tuple(values))

    return tamper


@pytest.mark.parametrize("rig", RIGS)
@pytest.mark.parametrize(
    ("index", "change", "cause"),
    [
        (1, lambda position: -position, "moves against the command"),
        (0, lambda angle: -angle, "angle's sign is reversed"),
        (0, lambda angle: angle - math.pi, "must mean upright|angle's sign"),
        (1, lambda position: 0.0, "does not move when driven"),
        (0, lambda angle: math.pi, "encoder is dead"),
    ],
)
def test_wrong_wiring_is_named_before_an_end_stop(rig, index, change, cause):
    run = simulate(rig, LQR, "run.duration=5", tamper=edit(index, change))
    assert any(words in run.fault for words in cause.split("|"))
    assert run.outcome.end_stop_hits == 0


@pytest.mark.parametrize("index", [0, 1])
@pytest.mark.parametrize("error", [math.nan, math.inf, 1e300, 0.2])
def test_a_single_bad_reading_is_distrusted_and_the_pole_stays_up(index, error):
    tamper = edit(index, lambda value: value + error, lambda seq: seq == 250)
    run = simulate("rack", LQR, "run.duration=8", tamper=tamper)
    assert run.ticks[250].record.interventions == ("distrust",)
    assert run.outcome.held
    assert run.outcome.time_to_hold_s < 4.5


def test_readings_that_stay_unusable_end_the_run():
    run = simulate("belt", LQR, tamper=edit(0, lambda angle: math.nan, lambda seq: seq > 100))
    assert run.fault == "the angle reading is not a usable number"
    assert [tick.record.mode for tick in run.ticks].index("fault") < 108


@pytest.mark.parametrize("rig", [4, 101])
def test_lively_rigs_raise_no_false_alarm(rig):
    assert simulate(rig, LQR, f"run.seed={rig}", "run.duration=2").fault is None


def test_the_jumps_of_resets_raise_no_false_alarm():
    def rock_then_push(tick, seen):
        return (0.3 + 0.1 * (tick % 3)) * (-1.0) ** (tick // 4) if tick < 150 else 1.0

    pushes = Scripted(rock_then_push)
    pushes.uses_model = True
    run = simulate("paper-cartpole", "run.seed=1", "run.duration=15", learner=pushes)
    assert run.outcome.resets > 200
    assert run.fault is None


@pytest.mark.parametrize(
    "setting",
    [
        "run.period=0.002",
        "sim.delay=0.12",
        "sim.pushes=[{at=6.0, angle_rate=9.0}]",
        "sim.changes=[{at=5.0, force_factor=0.6, drag_factor=0.5}]",
    ],
)
def test_a_healthy_rig_is_not_stopped(setting):
    outcome = (run := simulate("belt", LQR, setting, "run.hold=4.5")).outcome
    assert (run.fault, outcome.held, outcome.end_stop_hits) == (None, True, 0)


def test_a_cart_whose_zero_jumps_is_braked_by_its_old_zero():
    frictionless = ["sim.drag=0", "sim.dry_friction=0"]
    run = simulate("belt", LQR, *frictionless, tamper=edit(1, lambda x: x + 0.08, lambda n: n > 70))
    assert "zero is lost" in run.fault
    assert run.outcome.end_stop_hits == 0


def test_a_driven_pole_inside_its_sensors_dead_zone_is_not_called_stuck():
    def inside_the_gap(sample):
        gap = abs(math.remainder(sample.values[0] - math.pi, math.tau)) < 0.6
        return sample._replace(values=(math.pi,)) if gap else sample

    rocking = Scripted(lambda tick, seen: (-1.0) ** (tick // 4))
    run = simulate("torque-pendulum", "run.duration=2", tamper=inside_the_gap, learner=rocking)
    assert run.fault is None

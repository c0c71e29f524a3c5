"""Wear that the model does not cover at first: each case is one that used to be lost."""

import math

import numpy as np
import pytest
from control_kit import simulate

from gkadp.controller.feedback import firmness
from gkadp.controller.mechanisms.cart import identifier
from gkadp.controller.mechanisms.cart.model import CartPoleModel
from gkadp.controller.sensing.suspects import Upturned
from gkadp.plant_sim.flaws import flawed
from gkadp.plant_sim.wide_envelope import draw_worn_rig
from gkadp.tools.config.loading import load_config
from gkadp.tools.offline import run_offline

LQR = "run.learner=lqr"
LIGHT = ("sim.pole_length=0.14", "sim.full_force=16", "sim.drag=3", "run.duration=12")


def last_model(run):
    return next(
        t.record.metrics for t in reversed(run.ticks) if "model.gain" in (t.record.metrics or ())
    )


def worn(mechanism, seed, *settings):
    config = load_config(None, [f"run.seed={seed}", *settings])
    sim = draw_worn_rig(np.random.default_rng([seed, 1]), mechanism)
    return run_offline(config.model_copy(update={"sim": sim}))


@pytest.mark.parametrize("pitch", [0.03, 0.04])
def test_a_ripple_is_found_and_made_up_for(pitch):
    run = simulate("belt", LQR, *LIGHT, "sim.ripple=0.1", f"sim.ripple_pitch={pitch}")
    model = last_model(run)
    assert math.tau / model["model.wavenumber"] == pytest.approx(pitch, rel=0.1)
    assert math.hypot(model["model.ripple_sin"], model["model.ripple_cos"]) == pytest.approx(
        2.0, rel=0.45
    )
    assert run.outcome.held


@pytest.mark.parametrize("preset", ["belt", "qube"])
def test_no_ripple_is_found_where_there_is_none(preset):
    assert last_model(simulate(preset, LQR, "run.duration=6"))["model.wavenumber"] == 0.0


def test_an_arm_that_hunts_under_a_sticky_pivot_is_held_more_firmly(monkeypatch):
    def hunting():
        return np.ptp(simulate("stepper-arm", LQR, "run.duration=9").truth[-120:-20, 2])

    firm = hunting()
    monkeypatch.setattr(firmness, "SERVO_GRIPS", firmness.SERVO_GRIPS[:1])
    assert firm < 0.08 < 0.6 * hunting()


@pytest.mark.parametrize("spin", [0.0, 1.0])
def test_a_swinging_pole_does_not_move_the_centre(spin):
    model = CartPoleModel(35.0, 0.25, 0.0, 150.0, 0.0, 0.0, 1.5, spin=spin)
    state = (0.05, 0.0, 0.0, 0.0)
    start, places = model.centre(state)[0], []
    for _ in range(4000):
        state = model.step(state, 0.0, 5e-4)
        assert model.centre(state) == pytest.approx((start, 0.0), abs=0.02)
        places.append(abs(state[2] - start))
    assert max(places) == pytest.approx(model.throw, rel=0.02)


@pytest.mark.parametrize(
    ("mechanism", "seed", "learner"),
    [
        pytest.param("rotary", 1010, "lqr", id="a first guess of the delay is wrong"),
        pytest.param("cart", 1025, "lqr", id="a speed servo slows more than expected"),
        pytest.param("cart", 1028, "gkadp", id="cart and pole both stick upright"),
        pytest.param("cart", 2031, "gkadp", id="the pole tips over on a cart that sticks"),
        pytest.param("cart", 1037, "gkadp", id="long balancing would spoil the fit"),
        pytest.param("rotary", 1147, "gkadp", id="the first critics fail the gate"),
    ],
)
def test_a_sound_rig_raises_no_alarm_and_hits_nothing(mechanism, seed, learner):
    finished = worn(mechanism, seed, f"run.learner={learner}", "run.duration=28")
    assert finished.fault is None
    pulled = seed == 1010  # by its cable, into a stop, whenever the drive is off
    assert finished.outcome.end_stop_hits == pulled * finished.outcome.hits_after_end


def test_a_soft_belt_is_found_and_a_stiff_one_is_not(monkeypatch):
    found, find = [], identifier.find_stretch
    monkeypatch.setattr(identifier, "find_stretch", lambda *a: found.append(find(*a)) or found[-1])
    assert simulate("qube", LQR, "run.duration=3").fault is None
    assert found
    assert not any(found)
    assert simulate("qube", LQR, "run.duration=3", "sim.belt_frequency=25").fault is None
    assert found[-1]


@pytest.mark.parametrize(
    ("mechanism", "seed"),
    [
        pytest.param("rotary", 90140, id="a very strong arm on a soft belt"),
        pytest.param("cart", 90061, id="a stretch that rests on an unsure model"),
        pytest.param("rotary", 90007, id="a short arm would fling its pole out"),
        pytest.param("rotary", 90023, id="the let-down would use the whole track"),
        pytest.param("rotary", 90095, id="the arm sticks short of its centre"),
        pytest.param("cart", 90025, id="a floating potentiometer seems to whirl"),
    ],
)
def test_a_worn_rig_is_parked(mechanism, seed):
    finished = worn(mechanism, seed, LQR, "run.duration=3.5", "run.park=true")
    assert (finished.fault, finished.outcome.end_stop_hits) == (None, 0)
    assert finished.outcome.ticks * 0.02 < 3.5 + 6.0


def test_a_bridges_braking_is_not_counted_on_once_the_drive_is_off():
    assert worn("cart", 90058, LQR, "run.duration=3.3").outcome.end_stop_hits == 0


def test_a_let_down_does_not_end_while_the_whole_mass_drifts():
    run = simulate([90071, 1], LQR, "run.seed=90071", "run.duration=1.3")
    assert run.outcome.end_stop_hits == 0


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(100158, id="dry friction hides a heavy pole's answer to a nudge"),
        pytest.param(100075, id="a catch would begin a radian from upright"),
        pytest.param(100007, id="a stuck pole and wild readings are no dead encoder"),
        pytest.param(100176, id="the pole feels less than one count of the arm"),
        pytest.param(110160, id="one wild reading while the arm sticks"),
        pytest.param(90022, id="a critic would calm a small swing"),
        pytest.param(160008, id="the account that supposes nothing follows wild readings"),
        pytest.param(160110, id="a short arm has to turn fast, against a heavy pole"),
        pytest.param(160216, id="a step would miss the moment at which a short arm is light"),
        pytest.param(161171, id="a fast whirl is no dead encoder, and is calmed"),
        pytest.param(161178, id="a belt rings on after the arm has stuck"),
    ],
)
def test_a_worn_arm_is_held(seed):
    finished = worn("rotary", seed, "run.duration=20")
    assert (finished.fault, finished.outcome.held) == (None, True)


def test_an_account_that_diverges_ends_no_run(monkeypatch):
    def diverge(*arguments):
        raise ValueError("cannot convert float NaN to integer")

    monkeypatch.setattr(Upturned, "weigh", diverge)
    assert simulate("belt", LQR, "run.duration=2").fault is None


def test_a_weak_arm_that_stays_near_one_place_is_not_called_jammed():
    assert worn("rotary", 110052, LQR, "run.duration=5").fault is None


def test_a_prediction_that_strays_does_not_move_the_zero():
    finished = worn("rotary", 120168, "run.duration=4")
    assert "zero is lost" not in (finished.fault or "")


def test_a_noisy_potentiometer_does_not_knock_the_pole_over():
    config = load_config("belt", ["run.seed=120002", "run.duration=45"])
    finished = run_offline(config.model_copy(update={"sim": flawed(config.sim)["gap-aside"]}))
    assert finished.outcome.time_to_hold_s < 5.0


def test_an_arm_and_a_pole_that_both_stick_upright_raise_no_alarm():
    assert worn("rotary", 200222, "run.duration=30").fault is None


def test_a_ringing_belt_is_no_lost_zero():
    assert worn("rotary", 120120, "run.duration=4").fault is None


@pytest.mark.parametrize("seed", [170103, 170150])
def test_a_steppers_arm_stays_at_its_set_point(seed):
    targets = f"run.targets=[{{at=9.0, position={2.356 / 3}}}, {{at=15.0, position=0.0}}]"
    steps = simulate("stepper-arm", f"run.seed={seed}", "run.duration=21", targets).outcome.steps
    assert [step.settling_s < 2.5 for step in steps] == [True, True]

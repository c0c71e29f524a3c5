"""What the campaign found in the product, each kept in its plainest form."""

import math

import pytest

from gkadp.controller.contracts.learner import Learner
from gkadp.controller.contracts.listener import Inbox, Listener
from gkadp.controller.contracts.records import Event
from gkadp.controller.sensing.findings import ANGLE_BACKWARDS, BACKWARDS, STILL
from gkadp.tools.config.loading import load_config, override
from gkadp.tools.faults.cable import Cable, intact
from gkadp.tools.faults.cases import KINDS, Case, case_of
from gkadp.tools.faults.device_time import DeviceTimeWorker, plant_on
from gkadp.tools.faults.direct_run import run_directly
from gkadp.tools.wiring import make_learner, run_plant

CART_STALLED, MOTOR_REVERSED = STILL.format("cart"), BACKWARDS.format("cart")
FRICTIONLESS = ["sim.drag=0", "sim.dry_friction=0"]


def play(preset, settings, when, strike, *, link="zeromq", learner=None, inbox=None):
    """Call `strike(cable)` after the first tick that is `when`, and let the cart roll out."""
    config = override(load_config(preset), ["run.learner=lqr", "run.duration=5", *settings])
    cable, ticks, struck = Cable(link, config.sim, 0), [], []

    class Striker(Listener):
        def tick(self, tick):
            ticks.append(tick)
            if not struck and when(tick, cable.device.state):
                struck.append(len(ticks))
                strike(cable)

    plant, worker = plant_on(cable, config.rig), DeviceTimeWorker(cable, False)
    options = {"listeners": [Striker()], "inbox": inbox, "clock": cable.clock}
    finished = run_plant(config, plant, learner or make_learner(config), worker, **options)
    cable.run_until(cable.t + 3.0)
    assert not cable.device.armed
    return finished.fault, cable.device.mechanism.end_stop_hits, ticks[struck[0] :]


def fast_after(ticks, speed=0.5):
    return lambda tick, state: tick.record.tick > ticks and abs(state[3]) > speed


def freeze(index):
    def strike(cable):
        held = cable.device.read()[index]
        cable.device.distort = lambda read: (*read[:index], held, 0.0, *read[index + 2 :])

    return strike


@pytest.mark.parametrize("ticks", [5, 70], ids=["no model", "model"])
def test_a_rolling_cart_is_braked_after_the_learner_raises(ticks):
    learner = make_learner(load_config(None, ["run.learner=lqr"]))

    def strike(cable):
        learner.act = lambda observation: 1 / 0

    fault, hits, after = play("belt", FRICTIONLESS, fast_after(ticks, 0.3), strike, learner=learner)
    assert "ZeroDivisionError" in fault
    assert hits == 0
    assert 2 < len(after) <= 46
    assert all(tick.record.mode == "fault" for tick in after)


def test_an_operators_stop_is_never_delayed_by_braking():
    inbox = Inbox()

    def strike(cable):
        inbox.append(Event("stop"))

    _, _, after = play("belt", FRICTIONLESS, fast_after(70), strike, inbox=inbox)
    assert [tick.command.kind for tick in after] == ["stop"]


def test_a_cart_whose_encoder_dies_is_braked_by_dead_reckoning():
    fault, hits, _ = play("belt", FRICTIONLESS, fast_after(70), freeze(2))
    assert fault == CART_STALLED
    assert hits == 0


@pytest.mark.parametrize("settings", [[], FRICTIONLESS], ids=["drag", "frictionless"])
def test_a_motor_that_turns_round_at_speed_is_named(settings):
    def strike(cable):
        cable.device.reverse_motor()

    def central(tick, state):
        return tick.record.tick > 70 and 0.2 < abs(state[3]) < 0.5 and abs(state[2]) < 0.15

    assert play("belt", settings, central, strike)[:2] == (MOTOR_REVERSED, 0)


def test_a_jam_is_noticed_through_sensor_noise():
    fault, _, after = play("pilco", [], fast_after(20), lambda cable: cable.device.jam())
    assert (fault, len(after) < 100) == (CART_STALLED, True)


def test_a_pole_encoder_that_dies_with_the_pole_level_is_noticed():
    def level(tick, state):
        return abs(math.cos(state[0])) < 0.15

    assert "angle reading" in play("pilco", [], level, freeze(0))[0]


def test_losing_the_sample_that_shows_a_reset_does_not_end_the_run():
    def lose_one(cable):
        def once(frame):
            cable.tamper = intact
            return []

        cable.tamper = once

    class Push(Learner):
        def act(self, observation):
            return 1.0

    for skip in range(0, 40, 8):

        def asked(tick, state, skip=skip):
            return tick.record.tick > skip and tick.command.kind == "reset"

        assert (
            play("paper-cartpole", ["run.duration=2"], asked, lose_one, learner=Push())[0] is None
        )


@pytest.mark.parametrize(("index", "size"), [(0, -2.0), (2, 0.3), (2, -0.02)])
def test_one_wild_reading_does_not_spoil_homing(index, size):
    config = override(load_config("belt"), ["rig.travel=0.6", "rig.angle_counts=2400"])
    cable = Cable("serial", config.sim, 0)
    device = cable.device

    def spike(read):
        error = size * any(abs(device.t - at) < 0.005 for at in (0.2, 2.0, 7.0))
        return (*read[:index], read[index] + error, *read[index + 1 :])

    device.distort = spike
    plant = plant_on(cable, config.rig)
    plant.connect(0.02, False, 0)
    plant.home(lambda row: None)
    angle, position = plant.receive(1.0).values
    assert plant.calibration.axis.span == pytest.approx(0.6 / 69e-6, abs=20)
    assert position == pytest.approx(device.state[2], abs=0.002)
    assert math.remainder(angle - device.state[0], math.tau) == pytest.approx(0, abs=0.01)


def test_a_learner_that_cannot_give_its_policy_is_a_fault():
    class Secretive(Learner):
        def act(self, observation):
            return 0.0

        def policy(self):
            raise KeyError("gain")

    fault, _, _ = play("belt", ["run.duration=0.1"], lambda *_: True, id, learner=Secretive())
    assert fault == "the learner raised KeyError: 'gain'"


def test_a_pole_encoder_that_dies_during_the_catch_is_noticed():
    def catching(tick, state):
        return tick.record.progress.stage == "holding"

    fault, hits, _ = play("short-track", ["run.duration=12"], catching, freeze(0))
    assert ("angle reading" in fault, hits) == (True, 0)


def test_a_cart_encoder_that_dies_under_a_balanced_pole_is_noticed_soon():
    def settled(tick, state):
        return tick.record.tick > 350

    fault, _, after = play("rack", [*FRICTIONLESS, "run.duration=14"], settled, freeze(2))
    assert (fault, len(after) < 125) == (CART_STALLED, True)


def test_a_pole_encoder_that_turns_round_is_named():
    def strike(cable):
        top = round(cable.device.state[0] / math.tau) * math.tau
        cable.device.distort = lambda read: (2 * top - read[0], -read[1], *read[2:])

    def held(tick, state):
        return tick.record.progress.stage == "holding" and math.cos(state[0]) > 0.999

    assert play("pilco", ["run.duration=12"], held, strike)[:2] == (ANGLE_BACKWARDS, 0)


def test_a_brake_misled_by_a_reversed_heavy_pole_does_no_harm(tmp_path):
    verdict = run_directly(
        Case(312, KINDS["reversed in mid-run"], "holding", "zeromq", "pilco"), tmp_path
    )
    assert verdict.ended
    assert not verdict.violations


@pytest.mark.parametrize(("seed", "kind"), [(20347, "ordinary end"), (20334, "learner raises")])
def test_a_heavy_pole_on_a_cart_that_sticks_is_let_down_first(seed, kind, tmp_path):
    case = case_of(seed, "carts")
    assert case.kind.name == kind
    assert not run_directly(case, tmp_path).violations


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(70450, id="the angle turns round while upright"),
        pytest.param(70542, id="a dead encoder looks like a jam"),
        pytest.param(70433, id="a cart with no model stands in its deadband"),
        pytest.param(90024, id="a later account ties with the one that was established"),
        pytest.param(90039, id="homing keeps up the load that a shove has freed"),
        pytest.param(91144, id="reversed from the start, with much drag"),
        pytest.param(95467, id="reversed from the start, under a saved policy"),
        pytest.param(95404, id="a weak drive turns round before there is a model"),
        pytest.param(121766, id="an infinite angle before there is a model"),
        pytest.param(97335, id="a jammed cart's encoder moves in its backlash"),
        pytest.param(121545, id="a strong arm is jammed, and never pushes hard"),
        pytest.param(150214, id="a pendulum's sensor dies while friction holds it upright"),
        pytest.param(120997, id="a dead cart encoder would spoil the pole's offset"),
        pytest.param(122329, id="a heavy pole falls unseen on a frictionless cart"),
        pytest.param(120192, id="exploring would go on against a reversed encoder"),
    ],
)
def test_faults_that_were_misjudged(seed, tmp_path):
    assert run_directly(case_of(seed), tmp_path).violations == {}


@pytest.mark.parametrize("ticks", [6, 9, 12])
def test_with_no_model_and_no_encoder_the_commands_are_taken_back(ticks):
    fault, hits, _ = play("belt", [*FRICTIONLESS, "sim.track=0.8"], fast_after(ticks), freeze(2))
    assert (fault, hits) == (CART_STALLED, 0)


@pytest.mark.parametrize("ticks", [70, 250], ids=["swinging", "holding"])
def test_two_wild_positions_that_agree_are_no_lost_zero(ticks):
    def strike(cable):
        device, until = cable.device, cable.device.t + 0.05
        device.distort = lambda read: (*read[:2], read[2] + 0.1 * (device.t < until), read[3])

    fault, hits, after = play("belt", ["run.duration=7"], fast_after(ticks, -1.0), strike)
    assert (fault, hits) == (None, 0)
    assert any("distrust" in tick.record.interventions for tick in after)

"""Files of format 1, as that release wrote them. They must keep opening: never rewrite them."""

import math
from pathlib import Path

from gkadp.controller.log.reader import Log
from gkadp.controller.policy_file import load_policy
from gkadp.tools.config import load_config

FOLDER = Path(__file__).parent / "format1"
LAST_GAIN = 0.9434374692596634


def test_a_log():
    log = Log(FOLDER / "run.mcap")
    columns, notes, metrics, critics = log.read()
    assert (log.loss, log.header.seed, log.header.info.period) == (None, 1, 0.02)
    assert columns["tick"].tolist() == list(range(51))
    assert (columns["u"][20], columns["command"][-1]) == (-0.05728142439749014, "stop")
    assert notes[1] == (7, ("policy", "new gain"))
    assert metrics[0] == (7, {"gain": 0.7857986285168654, "unbounded": -math.inf})
    assert critics[-1][1]()["gain"][1, 1] == LAST_GAIN
    results = [event.arrays for tick in log.ticks() for event in tick.events]
    assert results[-1]["gain"][1, 1] == LAST_GAIN


def test_a_policy():
    policy = load_policy(FOLDER / "policy.json")
    assert (policy.learner, policy.info.signals) == ("tuner", ("angle", "angle_rate"))
    assert policy.arrays["gain"][1, 1] == LAST_GAIN


def test_a_config():
    config = load_config(FOLDER / "config.toml")
    assert (config.run.learner, config.run.period, config.test.steps) == ("lqr", 0.01, 300)
    assert (config.sim.pushes[0].at, config.rig.angle_counts) == (9, 2400)

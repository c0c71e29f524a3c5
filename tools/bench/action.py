"""The time of one action from a saved policy, over the states of a whole run."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from statistics import median
from typing import Any

import numpy as np

from ...controller.learner import Observation
from ...controller.policy_file import load_policy, save_policy
from ..config import load_config
from ..gym_env import PlantEnv
from ..offline import run_offline
from ..wiring import make_learner
from .latency import PRESETS
from .peers import PRESET, new_peer
from .plan import Plan
from .table import Row

OPTIONS = ()
TIMES_FASTER = 2
PEER_ACTIONS = 1000


def measure(plan: Plan) -> Iterator[Row]:
    peers = {name: _peer_action(name) for name in ("SAC", "PPO")}
    for learner, preset in PRESETS.items():
        seconds = _our_action(plan, learner, preset)
        ratio = min(peers.values()) / seconds
        yield Row(
            f"One action from a saved `{learner}` policy, median",
            f"{1e6 * seconds:.0f} µs: {ratio:.1f}× as fast",
            "; ".join(f"{name} {1e6 * value:.0f} µs" for name, value in peers.items()),
            f"≥ {TIMES_FASTER}× the faster",
            ratio >= TIMES_FASTER,
        )


def _timed(act: Callable[[Any], Any], times: list[float], given: Any) -> Any:
    began = time.perf_counter()
    action = act(given)
    times.append(time.perf_counter() - began)
    return action


def _our_action(plan: Plan, name: str, preset: str) -> float:
    config, path = load_config(preset, [f"run.learner={name}"]), plan.folder / name
    policy = run_offline(config).policy
    assert policy is not None
    save_policy(policy, path)
    learner = make_learner(config)
    times: list[float] = []
    act: Callable[[Observation], float] = partial(_timed, learner.act, times)
    learner.act = act  # type: ignore[method-assign, assignment]
    run_offline(config, learner=learner, policy=load_policy(path), frozen=True)
    return median(times)


def _peer_action(name: str) -> float:
    """A network takes as long untrained as trained."""
    with closing(PlantEnv(PRESET)) as environment:
        predict = partial(new_peer(name, environment, seed=0).predict, deterministic=True)
    times: list[float] = []
    for state in np.random.default_rng(0).uniform(-0.2, 0.2, (PEER_ACTIONS, 4)).astype(np.float32):
        _timed(predict, times, state)
    return median(times)

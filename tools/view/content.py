"""What the page is told about a run, in the same form live and in a replay."""

import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...controller.contracts.layout import Layout, Signal, guarded_reach
from ...controller.contracts.learner import Learner
from ...controller.contracts.numbers import Array, Arrays
from ...controller.contracts.plant import PlantInfo
from ...controller.node.score import Outcome
from ..run.verdict import succeeded, verdict
from . import words

ReadCritic = Callable[[Arrays, Array], tuple[Array, Array]]

# The columns of a tick that the page gets, beside `state` and `missed`, a running count.
_STATUS = ("command", "mode", "stage", "progress", "interventions", "latency")
TICK_COLUMNS = ("t", "u", "target", "reset", *_STATUS)
MODEL_PREFIX = "model."
MODEL_FIGURES = 3  # that fit beside the pictures
SLICE_COLUMNS, SLICE_ROWS = 71, 51
MAX_SAMPLES_DRAWN = 2000
LONGEST_TRACK_DRAWN = 5.0  # each way; on a longer one nothing would seem to move


class Ending(NamedTuple):
    """How a run ended, for the top of a page."""

    tone: str  # good, warn or bad
    verdict: str
    facts: list[str]


def describe_ending(
    info: PlantInfo, outcome: Outcome, reason: str, faulted: bool, log: Path | None
) -> Ending:
    """Return the terminal's result, with its reason, the end-stop hits and the log's name."""
    facts = [f"{'Fault' if faulted else 'Ended'}: {reason}"]
    if info.layout.limited:
        facts.append(f"End-stop hits: {outcome.end_stop_hits:,}")
    facts.append(f"Log: {log}" if log else "No log was kept")
    failure = "bad" if faulted or outcome.end_stop_hits else "warn"
    tone = "good" if succeeded(outcome, faulted) else failure
    return Ending(tone, verdict(outcome) + ("; ended by a fault" if faulted else ""), facts)


def describe_run(info: PlantInfo, learner: str, no_critic: str) -> dict[str, object]:
    """Return what does not change during a run. `no_critic` is said while none is drawn."""
    layout = info.layout
    signals = zip(layout.signals, words.signal_labels(info), strict=True)
    return {
        "title": f"{info.name} · {learner}",
        "mechanism": info.mechanism,
        "period": info.period,
        "signals": [
            {**signal._asdict(), **label._asdict(), "ends": _ends(info, signal)}
            for signal, label in signals
        ],
        "command": words.COMMAND._asdict(),
        "steered": layout.steered,
        "words": words.MODES | words.INTERVENTIONS,
        "no_critic": no_critic if _plane(layout) else "A critic of one signal is not drawn.",
    }


def target_reach(layout: Layout, margin: float) -> float:
    """Return how far a set-point can be dragged: inside the guard, with room to overshoot."""
    half_range = 0.0 if layout.steered is None else layout.signals[layout.steered].half_range
    return min(0.85 * guarded_reach(half_range, margin), math.pi)


def why_no_critic(learner: Learner) -> str:
    """Say whether a critic is still to come."""
    if type(learner).critic is Learner.critic:
        return f"The learner {learner.name} uses no critic."
    return "No critic has been learned yet."


def model_in(metrics: Mapping[str, float]) -> dict[str, float]:
    """Return the identified model's parameters among a tick's metrics, if any."""
    named = ((name.removeprefix(MODEL_PREFIX), name) for name in metrics)
    return {short: metrics[name] for short, name in named if short != name}


def model_figures(info: PlantInfo, model: Mapping[str, float]) -> dict[str, str]:
    """Return a model's parameters as text with units, by their titles."""
    labels = words.model_labels(info, list(model)).items()
    return {
        title: f"{model[name]:,.0f}" if unit == "count" else f"{model[name]:#.3g} {unit}".strip()
        for name, (title, unit) in labels
    }


def describe_model(info: PlantInfo, t: float, model: Mapping[str, float]) -> dict[str, object]:
    """Return what the page shows of a model from time `t` on."""
    figures = list(model_figures(info, model).items())[:MODEL_FIGURES]
    return {"t": t, "length": model.get("length"), "figures": figures}


def slice_critic(read: ReadCritic, critic: Arrays, layout: Layout) -> dict[str, object] | None:
    """Return the value over two signals, with all others at their goal.

    The slice spans the critic's samples, which are given as projections onto it.
    """
    plane = _plane(layout)
    if not plane:
        return None
    samples = np.asarray(read(critic, np.array([layout.goal]))[1], float)[:, plane]
    spans = [_span(layout.signals[index], samples[:, axis]) for axis, index in enumerate(plane)]
    states = np.tile(layout.goal, (SLICE_ROWS, SLICE_COLUMNS, 1))
    states[..., plane[0]] = np.linspace(*spans[0], SLICE_COLUMNS)
    states[..., plane[1]] = np.linspace(*spans[1], SLICE_ROWS)[::-1, None]
    # In parts, so that a large critic needs little memory.
    parts = np.array_split(states.reshape(-1, len(layout.goal)), 6)
    values = np.concatenate([read(critic, part)[0] for part in parts], dtype=np.float32)
    return {
        "plane": plane,
        "spans": spans,
        "values": np.nan_to_num(values).reshape(states.shape[:2]),
        "samples": np.array(samples[:MAX_SAMPLES_DRAWN], np.float32, order="C"),
        "sample_count": len(samples),
    }


def _plane(layout: Layout) -> list[int]:
    """Return the first signal that is judged and its rate, or else the next signal."""
    first = layout.judged[0]
    others = [rate for source, rate in layout.pairs if source == first]
    others += [index for index in range(len(layout.signals)) if index != first]
    return [first, others[0]] if others else []


def _span(signal: Signal, values: Array) -> tuple[float, float]:
    reach = 1.05 * float(np.abs(values - signal.goal).max(initial=0.01))
    low, high = (-math.pi, math.pi) if signal.wraps else (signal.low, signal.high)
    return max(signal.goal - reach, low), min(signal.goal + reach, high)


def _ends(info: PlantInfo, signal: Signal) -> tuple[float, float] | None:
    drawn = info.mechanism == "generic" or signal.half_range <= LONGEST_TRACK_DRAWN
    return (signal.low, signal.high) if drawn and not signal.wraps else None

"""The force that repeats along the travel: a motor's cogging, or a pulley that is not round.

It is a periodic kernel on the residual of the drive's equation, with one frequency. A tenth of a
strong drive's force tilts a balanced pole by more than counts as held, so it has to be foreseen.
"""

import math
from typing import Any

import numpy as np

from ...contracts.numbers import Array
from .force_fit import Term
from .windows import Windows

PITCHES = {False: (0.01, 0.25), True: (0.08, 1.6)}  # that are sought: m, or rad on a rotary arm
SIZE = 0.05  # of the gain, as the prior of each amplitude
WINDOW_SPREAD = math.sqrt(1.0 / 12.0 - 0.5 / math.pi**2)  # sd of a window's weights, of its length
MOST_WINDOWS = 150
MOST_TRIALS = 240
PHASE_STEP = 0.25  # rad between trials, at one standard deviation of the positions
EVIDENCE = 9.0  # nats; the best of so many trials gets about log(MOST_TRIALS) from noise alone
LEAST_SHARE = 0.15  # of the residual's power


def ripple_terms(data: Windows, model: Any) -> dict[str, Term]:
    """Return the regressors of the ripple at a model's wavenumber, if it has one."""
    if not model.wavenumber:
        return {}
    sin, cos = _waves(data.position, data.velocity, model.wavenumber, data.length * model.period)
    size = SIZE * abs(model.gain)
    return {"ripple_sin": Term(sin, size, 0.0), "ripple_cos": Term(cos, size, 0.0)}


def with_likeliest_ripple(data: Windows, model: Any, residual: Array, noise: float) -> Any:
    """Return the model with the ripple that best explains what it leaves, or with none."""
    for name, term in ripple_terms(data, model).items():
        residual = residual + getattr(model, name) * term.values
    weight: Array = data.weight * data.sliding**4 / (1.0 + (residual / (6.0 * noise)) ** 4)
    slow = np.argsort(np.abs(data.velocity) / (weight + 1e-9))[: 2 * MOST_WINDOWS]
    stride = math.ceil(len(slow) / MOST_WINDOWS)
    rows = np.sort(slow)[::stride]
    x, speed, residual, weight = (
        each[rows].astype(np.float32) for each in (data.position, data.velocity, residual, weight)
    )
    longest, shortest = (math.tau / pitch for pitch in reversed(PITCHES[bool(model.spin)]))
    count = min(round((shortest - longest) * float(x.std()) / PHASE_STEP) + 2, MOST_TRIALS)
    trials = np.linspace(longest, shortest, count, dtype=np.float32)[:, None]
    waves = np.stack(_waves(x, speed, trials, data.length * model.period), axis=1)

    variance = max(float(data.overlap[0]) / stride, 1.0) * noise**2
    weighted = waves * weight
    normal = weighted @ waves.swapaxes(1, 2) + variance / (SIZE * model.gain) ** 2 * np.eye(2)
    moments = weighted @ residual
    amplitudes = np.linalg.solve(normal, moments[..., None])[..., 0]
    explained = (amplitudes * moments).sum(axis=1)
    best = int(explained.argmax())
    if explained[best] < max(2.0 * EVIDENCE * variance, LEAST_SHARE * (weight @ residual**2)):
        return model._replace(wavenumber=0.0, ripple_sin=0.0, ripple_cos=0.0)
    sin, cos = amplitudes[best].tolist()
    return model._replace(wavenumber=float(trials[best, 0]), ripple_sin=sin, ripple_cos=cos)


def _waves(x: Array, speed: Array, wavenumber: Any, span: float) -> tuple[Array, Array]:
    """Return the mean of sin and cos over each window, which fades as it spans more of a pitch."""
    fading = np.exp(np.maximum(-0.5 * (WINDOW_SPREAD * span * wavenumber * speed) ** 2, -20.0))
    return fading * np.sin(wavenumber * x), fading * np.cos(wavenumber * x)

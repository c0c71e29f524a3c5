"""How far a cart or an arm may get while nothing is known of its drive but a range."""

import math

from ...contracts.mechanism import Belief
from ...contracts.plant import PlantInfo

# The acceleration at full drive of the weakest and of the strongest drive that is supported.
GAINS = {"cart": (3.5, 40.0), "rotary": (40.0, 400.0)}
LONGEST_DELAY = 0.04  # s
SPEED_AGE = 0.02  # s; without a model, the estimated velocity is the mean over about so long
LEEWAY = 1.5  # by which the range that the motion has shown is widened either way


class UnknownDrive:
    """Takes the worst of the weakest and the strongest drive, both without friction.

    The range narrows as the drive shows itself. A strong one that is braked as hard as a weak one
    needs would be thrown back faster than it came.
    """

    def __init__(self, info: PlantInfo, limit: float) -> None:
        self._period, self._limit, self._supported = info.period, limit, GAINS[info.mechanism]

    def reach(self, side: float, u: float, belief: Belief) -> float:
        """Return where it may stop after the commands on their way, a tick of `u`, and braking."""
        state, sent, seen = belief.state, belief.sent, belief.drive
        reach, period = -math.inf, self._period
        weakest = max(self._supported[0], seen.weakest / LEEWAY)
        strongest = min(max(self._supported[1], LEEWAY * seen.weakest), LEEWAY * seen.strongest)
        late = round(max(LONGEST_DELAY, seen.delay) / period)
        cases = (weakest, late), (strongest, 0), (strongest, late)
        for gain, delay in cases:
            velocity = side * (state[3] + 0.5 * max(period, SPEED_AGE) * gain * sent[delay])
            pushes = [side * gain * sent[age] for age in range(delay - 1, -1, -1)]
            pushes.append(side * gain * u)
            stop = stopping_place(side * state[2], velocity, pushes, gain * self._limit, period)
            reach = max(reach, stop)
        return reach


def stopping_place(
    position: float, velocity: float, pushes: list[float], brake: float, period: float
) -> float:
    """Return where a frictionless cart stops after some ticks of `pushes`, then `brake`."""
    for push in pushes:
        position += period * (velocity + 0.5 * period * push)
        velocity += period * push
    return position + max(velocity, 0.0) ** 2 / (2.0 * brake)

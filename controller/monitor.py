"""Notices a rig that does not move as it is driven: reversed, jammed, or with a dead encoder."""

import math

from .estimator import Estimator
from .identification import Fit

FIRM_DRIVE = 0.3  # moves any supported cart, whatever its deadband and dry friction
STALL_TIME = 0.3  # s of firm drive without movement
STILL = 2e-4  # m
UNFELT_SPEED_CHANGE = 0.4  # m/s of the cart, which no free pole can ignore
FROZEN_TIME = 0.11  # s; for less than this, a reading may repeat where the pole turns round
RESPONSE_TIME = 0.1  # s over which the cart's response to the drive is averaged
BACKWARDS = -3.0  # m/s² for a unit command
WRONG_FITS = 4  # in a row; one on little data can mistake a long delay for a wrong sign
DELAYS = range(4)  # ticks, any of which may be the rig's until it is identified

MOTOR_REVERSED = "the cart moves against the command: the motor or the cart's encoder is reversed"
ANGLE_REVERSED = "the pole swings the wrong way when the cart moves: the angle's sign is reversed"
ANGLE_UPSIDE_DOWN = "the pole rests where its angle reads 0: that reading must mean upright"
CART_STALLED = (
    "the cart does not move when driven: "
    "it is jammed, the motor is off or too weak, or the encoder is dead"
)
ANGLE_FROZEN = "the angle reading does not change when the cart moves: its encoder is dead"


class RigMonitor:
    """Compares each trusted sample with the commands that led to it."""

    def __init__(self, period: float) -> None:
        self._period = period
        self._rest = math.inf  # where the cart last was seen to move
        self._stalled = 0.0
        self._angle = math.inf
        self._velocity_then = 0.0  # when the angle last changed
        self._unchanged = 0.0
        self._wrong_fits = 0
        self._agreement = [0.0] * len(DELAYS)
        self._drive = [0.0] * len(DELAYS)

    def check(self, estimator: Estimator) -> str | None:
        """Return what is wrong with the rig, if anything."""
        angle, _, position, _ = estimator.reading
        if abs(position - self._rest) > STILL:
            self._rest, self._stalled = position, 0.0
        elif estimator.sent[1] * estimator.sent[0] >= FIRM_DRIVE**2:
            self._stalled += self._period
            if self._stalled > STALL_TIME:
                return CART_STALLED
        velocity = estimator.state[3]
        if angle != self._angle or abs(math.cos(angle)) < 0.3:
            self._angle, self._velocity_then, self._unchanged = angle, velocity, 0.0
        else:
            self._unchanged += self._period
            shaken = abs(velocity - self._velocity_then) > UNFELT_SPEED_CHANGE
            if shaken and self._unchanged > FROZEN_TIME:
                return ANGLE_FROZEN
        return MOTOR_REVERSED if self._runs_backwards(estimator) else None

    def check_signs(self, fit: Fit) -> str | None:
        """Return the mismatch that the last few fits agree on, if any."""
        mismatch = _wrong_sign(fit)
        self._wrong_fits = self._wrong_fits + 1 if mismatch else 0
        return mismatch if self._wrong_fits >= WRONG_FITS else None

    def _runs_backwards(self, estimator: Estimator) -> bool:
        """Regress the acceleration that the drive caused on the drive."""
        model = estimator.model
        caused = estimator.correction / self._period
        if model is not None:
            efforts = [estimator.acting_effort()] * len(DELAYS)
            caused += model.gain * efforts[0]
            keep, threshold = 1.0 - self._period / RESPONSE_TIME, -0.5 * model.gain
        elif abs(math.sin(estimator.state[0])) < 0.3 and abs(estimator.state[1]) < 2.0:
            efforts = [estimator.sent[delay] for delay in DELAYS]
            keep, threshold = 1.0, BACKWARDS
        else:
            return False  # a heavy pole may be throwing the cart about
        backwards = True
        for index, effort in enumerate(efforts):
            self._agreement[index] = keep * self._agreement[index] + effort * caused
            self._drive[index] = keep * self._drive[index] + effort * effort
            backwards &= self._agreement[index] < threshold * max(self._drive[index], 0.25)
        return backwards


def _wrong_sign(fit: Fit) -> str | None:
    """Name a leading coefficient that is negative beyond doubt."""
    model, errors = fit.model, fit.errors
    if model.gain < -max(8.0 * errors.gain, 2.0):
        return MOTOR_REVERSED
    if model.gravity < -max(8.0 * errors.gravity, 5.0):
        return ANGLE_UPSIDE_DOWN
    if model.coupling < -max(8.0 * errors.coupling, 0.5):
        return ANGLE_REVERSED
    return None

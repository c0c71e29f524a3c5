"""What a worn drive makes of a command, for any model that has these coefficients."""

import math

from ...contracts.numbers import Number

# Dry friction fades at speeds that it would stop within this time, so that steps stay stable.
FRICTION_TIME = 0.03  # s
SMALL_EFFORT = 0.01  # below it the deadband is made up for only in part, or the drive would chatter
MADE_UP = 0.9  # of dry friction
HEADING_TIME = 0.03  # s ahead, at which the direction of that friction is judged
LARGEST_DEADBAND = 0.7
LARGEST_CURVE = 0.9  # at 1 the effort would stop growing at one end of its range

DRIVE_UNITS = {"deadband_up": "", "deadband_down": "", "curve": "", "delay": "ticks"}


class Drive:
    """effort = e·(1 + curve·(1 − e/span)), where e is the command beyond its side's deadband.

    At full drive e equals the span, 1 − deadband, so the curve bends the middle of the range only.
    """

    __slots__ = ()

    gain: float
    friction: float
    deadband_up: float
    deadband_down: float
    curve: float
    coasting: float
    limit: float

    @property
    def max_effort(self) -> float:
        """The effort that a plan may count on in both directions."""
        if self.limit == 1.0:
            return 1.0 - max(self.deadband_up, self.deadband_down)
        return max(min(self.effort(self.limit), -self.effort(-self.limit)), SMALL_EFFORT)

    def effort(self, u: float) -> float:
        """Return the effort that a command gives."""
        deadband = self.deadband_up if u > 0.0 else self.deadband_down
        beyond = abs(u) - deadband
        if beyond <= 0.0:
            return 0.0
        return math.copysign(beyond * (1.0 + self.curve * (1.0 - beyond / (1.0 - deadband))), u)

    def command(self, effort: float) -> float:
        """Return the command that gives an effort. No effort is exactly zero."""
        if not effort:
            return 0.0
        deadband = self.deadband_up if effort > 0.0 else self.deadband_down
        span, slope = 1.0 - deadband, 1.0 + self.curve
        size = min(abs(effort), span)
        beyond = 2.0 * size / (slope + math.sqrt(slope * slope - 4.0 * self.curve * size / span))
        return math.copysign(min(deadband + beyond, 1.0), effort)

    def effort_to_push(self, push: float, speed: float) -> float:
        """Solve push = gain·effort − coasting·|effort|·speed for the effort."""
        kept = 1.0 - self.coasting * (speed if push > 0.0 else -speed) / abs(self.gain)
        return push / (self.gain * max(kept, 0.1))

    def rubbing(self, speed: Number) -> Number:
        """Return dry friction as a drag at this speed, 1/s."""
        creep = FRICTION_TIME * self.friction + 1e-6
        drag: Number = self.friction / (speed * speed + creep * creep) ** 0.5
        return drag

    def gentle_command(self, speed: float, effort: float, steady: float, creep: float) -> float:
        """Return the command for a small effort, made up for dry friction above `creep` speed.

        What is at rest goes where it is pushed, beyond the `steady` effort that keeps it there.
        """
        heading = speed + HEADING_TIME * self.gain * (effort - steady)
        effort += MADE_UP * self.friction / self.gain * math.tanh(heading / creep)
        if abs(effort) < SMALL_EFFORT:
            return self.command(math.copysign(SMALL_EFFORT, effort)) * abs(effort) / SMALL_EFFORT
        return self.command(effort)

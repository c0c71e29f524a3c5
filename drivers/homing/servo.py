"""Hold the cart at a speed, knowing only what the nudge showed.

A PI controller acts beyond each direction's breakaway drive. Its output may fall at once but rises
no faster than the nudge's ramp, which bounds the overshoot even where the gain is far off.
"""

from .cart import TICK, Cart, ticks
from .nudge import DELAY, RAMP, Response

BANDWIDTH = 5.0  # rad/s; well below what the delay allows
INTEGRAL_RATE = 2.0  # 1/s
STALL = 0.16  # s without motion at the most drive allowed
RAMP_STEP = RAMP * TICK


class Servo:
    """Positions and speeds are in counts, positive the way that a positive command pushes."""

    def __init__(self, cart: Cart, response: Response, limit: float) -> None:
        self._cart = cart
        self._sign = response.sign
        self._limit = limit
        self._gain = BANDWIDTH / response.gain
        self._breakaway = {response.direction: response.breakaway, -response.direction: 0.0}
        self._search = 0.0  # added to the breakaway while a push has no effect
        self._integral = 0.0
        self._effort = 0.0
        self._pushing = 0  # ticks in the present direction
        self._at_limit = 0  # ticks

    @property
    def position(self) -> float:
        """Where the cart is."""
        return self._sign * self._cart.positions[-1]

    def speed(self, span: int = 2, ago: int = 0) -> float:
        """Return the cart's speed."""
        return self._sign * self._cart.speed(span, ago)

    @property
    def stalled(self) -> bool:
        """Whether the cart stands although the drive is at its limit."""
        span = ticks(STALL)
        recent = self._cart.positions[-span:]
        return self._at_limit >= span and max(recent) - min(recent) <= 2

    def release(self) -> None:
        """Forget the push against an end."""
        self._search = self._integral = self._effort = 0.0
        self._pushing = self._at_limit = 0

    def step(self, target: float, fine: float) -> None:
        """Run one tick toward a speed. Errors below `fine` are not worth a reversal."""
        speed = self.speed()
        error = target - speed
        self._integral += _clip(INTEGRAL_RATE * self._gain * error * TICK, RAMP_STEP)
        if self._integral * target <= 0:  # it stands for drag, which never pushes
            self._integral = 0.0
        self._integral = _clip(self._integral, self._limit)
        effort = self._integral + self._gain * error
        way = 1 if effort > 0 else -1
        if way * self._effort <= 0:
            self._search, self._pushing, self._effort = 0.0, 0, 0.0
            if abs(error) < fine:
                self._at_limit = 0
                self._cart.step(0.0)
                return
        self._pushing += 1
        self._effort = way * min(abs(effort), abs(self._effort) + RAMP_STEP)
        self._seek_breakaway(way, speed, fine)
        drive = self._breakaway[way] + self._search + abs(self._effort)
        self._at_limit = self._at_limit + 1 if drive >= self._limit else 0
        self._cart.step(way * min(drive, self._limit))

    def _seek_breakaway(self, way: int, speed: float, fine: float) -> None:
        if self._pushing <= ticks(DELAY):
            return
        gained = way * (speed - self.speed(ago=3))
        if way * speed < fine / 2 and gained < fine / 2:
            # The search takes over the ramp, so that the two do not add up.
            self._search = min(self._search + RAMP_STEP, self._limit)
            self._integral = 0.0
            self._effort = way * min(abs(self._effort), 2 * RAMP_STEP)
        elif self._search:
            found = self._breakaway[way] + max(self._search - RAMP * DELAY / 2, 0.0)
            self._breakaway[way], self._search = min(found, self._limit / 2), 0.0


def _clip(value: float, bound: float) -> float:
    return max(-bound, min(bound, value))

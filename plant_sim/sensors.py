"""What a rig's sensors make of its true state."""

from math import cos, remainder, tau
from random import Random

from .mechanisms.cart import Motion
from .settings import SimSettings

# A read torn between its two bytes is 256 of 4096 counts off; a flipped top bit is half a turn.
WILD_ERRORS = (1 / 16, -1 / 16, 1 / 2)
WANDER = 0.2  # sd of a floating input's step between reads, as a share of full scale


class Sensors:
    """An incremental encoder's angle is unwrapped, and an absolute sensor's lies within ±π."""

    def __init__(self, sim: SimSettings, random: Random) -> None:
        self.offset = sim.angle_offset  # rad
        self.unplugged = False
        self.level = 0.0  # an absolute sensor's newest raw output, from 0 to 1 of its scale
        self._sim, self._random = sim, random
        self._noisy = any(sim.noise)
        self._absolute = sim.angle_sensor != "incremental"
        self._begins, self._span = sim.sensor_zero + sim.dead_zone / 2, tau - sim.dead_zone
        self._passed: float | None = None  # the true angle at the last read
        self._reading: float | None = None

    def read(self, state: Motion, slip: float) -> Motion:
        """Return all four readings. The position's sensor is ahead of the truth by `slip`."""
        sim = self._sim
        angle, rate, position, velocity = state
        if sim.lost_angle:
            travelled = 0.0 if self._passed is None else abs(angle - self._passed)
            self.offset -= sim.lost_angle * travelled / tau
            self._passed = angle
        if sim.eccentricity:
            angle += sim.eccentricity * cos(angle - sim.eccentricity_at)
        angle += self.offset
        position += slip
        error = 0.0
        if self._noisy:
            gauss = self._random.gauss
            error = gauss(0.0, sim.noise[0])
            rate += gauss(0.0, sim.noise[1])
            position += gauss(0.0, sim.noise[2])
            velocity += gauss(0.0, sim.noise[3])
        if sim.position_step:
            position -= remainder(position, sim.position_step)
        if self.unplugged and self._reading is not None:
            return self._reading, 0.0, position, velocity
        if self._absolute:
            angle = self._absolute_angle(angle, error)
        else:
            angle += error
            if sim.angle_counts:
                angle -= remainder(angle, tau / sim.angle_counts)
        self._reading = angle
        return angle, rate, position, velocity

    def level_at(self, angle: float) -> float:
        """Return an absolute sensor's output for an angle, which in its dead zone is above 1."""
        return (angle - self._begins) % tau / self._span

    def _absolute_angle(self, angle: float, error: float) -> float:
        """Set `level`, and return the angle that a correct calibration makes of it."""
        sim, random = self._sim, self._random
        begins, span, level = self._begins, self._span, self.level_at(angle)
        if level > 1.0:
            level = self._in_gap(level - 1.0 < sim.dead_zone / span / 2)
        level += error / span
        if sim.wild_reads and random.random() < sim.wild_reads:
            level = random.choice([0.0, *(level + wild for wild in WILD_ERRORS)])
        level = level % 1.0 if sim.angle_sensor == "magnetic" else min(max(level, 0.0), 1.0)
        read = level
        if counts := sim.angle_counts:
            level = min(int(level * counts), counts - 1) / counts
            read = level + 0.5 / counts
        self.level = level
        return remainder(begins + read * span, tau)

    def _in_gap(self, nearer_the_top: bool) -> float:
        """The wiper touches nothing, so its pin keeps its charge, is pulled down, or drifts."""
        if self._sim.dead_zone_reads == "zero":
            return 0.0
        if self._sim.dead_zone_reads == "floating":
            return self.level + self._random.gauss(0.0, WANDER)
        return float(nearer_the_top if self._reading is None else self.level > 0.5)

"""A simulated plant whose sensors and motor can be broken, and which keeps its true history."""

import math
from collections.abc import Callable
from copy import copy
from dataclasses import replace

from ...plant_sim.device import Device
from ...plant_sim.drivetrain import Drivetrain
from ...plant_sim.mechanisms.cart import Mechanism, Motion
from ...plant_sim.serial.wiring import Wiring
from ...plant_sim.settings import SimSettings

JAM = 20.0  # dry friction, in full forces


class FaultyDevice(Device):
    """Replace `distort` to change what the sensors read."""

    def __init__(self, settings: SimSettings, seed: int) -> None:
        super().__init__(settings, seed, watchdog=True)
        self.distort: Callable[[Motion], Motion] = lambda reading: reading
        self.history: list[tuple[float, Mechanism, Drivetrain]] = []
        self.commands: list[float] = []  # as they arrived, before the device's own clamp
        self.driven_until = -math.inf  # when the motor last had a command other than zero

    def read(self) -> Motion:
        sound = super().read()
        reading = self.distort(sound)
        if reading[0] != sound[0]:
            self.sensors.level = min(self.sensors.level_at(reading[0]), 1.0)
        return reading

    def drive(self, u: float) -> None:
        self.commands.append(u)
        super().drive(u)

    def advance(self, dt: float) -> None:
        super().advance(dt)
        if dt > 0.0:
            self.history.append((self.t, copy(self.mechanism), copy(self.drivetrain)))
            if self.u:
                self.driven_until = self.t

    def reverse_motor(self) -> None:
        """Swap the motor's leads."""
        self._gain = -self._gain

    def jam(self) -> None:
        """Make the cart stick where it is."""
        friction = JAM * self.settings.full_force
        self.mechanism.set_body(replace(self.mechanism.body, friction=friction))


class FaultyWiring(Wiring):
    """Counts the position that a `FaultyDevice` reads."""

    def position(self, device: Device) -> int:
        assert isinstance(device, FaultyDevice)
        state = (0.0, 0.0, super().position(device) * self.step, 0.0)
        return round(device.distort(state)[2] / self.step)

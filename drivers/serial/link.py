"""The node's end of the serial protocol: handshake, newest reading, unwrapped counters."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, NoReturn, Self

from serial import SerialTimeoutException

from ...controller.contracts.errors import PlantError
from . import protocol as wire
from .port import Port, open_port
from .protocol import Foreign, Hello, Info, Motor, Parts, RawSample, Sensor, signed

HELLO_INTERVAL = 0.1  # s between calls to a board that may be booting
ANSWER_TIMEOUT = 0.5  # s for a board that is known to be up
PINGS = 5
DESCRIBE_TRIES = 12  # all fail once in 200,000 times on a link that loses a fifth of its frames
MAX_BACKLOG = 1 << 16  # bytes read in one call, so that a flood cannot hold the caller


class Reading(NamedTuple):
    """A sample in counts. No counter in it wraps."""

    seq: int
    t: float  # device clock, s
    angle: int
    position: int
    u: float  # as a share of the drive that the device allows
    flags: int
    fault: int
    angle_errors: int
    position_errors: int


class SerialLink:
    """A conversation with one board. `clock` is the time in which the port's reads wait."""

    def __init__(
        self, port: Port, name: str, clock: Callable[[], float] = time.perf_counter
    ) -> None:
        self.name = name
        self._port: Port | None = port
        self._clock = clock
        self._decoder = wire.Decoder()
        self._token = int.from_bytes(os.urandom(2))
        self._asked: set[int] = set()
        self._info: Info | None = None
        self._parts: Parts | None = None
        self._heard = b""  # the first bytes, to name a wrong set-up
        self._unread: RawSample | None = None
        self._last: Reading | None = None
        self._is_late = False  # the last write timed out
        self._time_us = 0
        self._full_drive = wire.FULL_DRIVE

    @classmethod
    def open(cls, address: str, baud: int) -> Self:
        """Open a serial port or a pyserial URL."""
        return cls(open_port(address, baud), address)

    def start(self, period: float, timeout: float = 4 * ANSWER_TIMEOUT) -> Info:
        """Call until the board answers. It is then disarmed, not homed, and sending samples."""
        period_us = round(period * 1e6)
        deadline = self._clock() + timeout
        while self._clock() < deadline:
            # Only the answer to the latest call shows that no other is still on its way.
            wait = HELLO_INTERVAL if self._info is None else ANSWER_TIMEOUT
            if info := self._call(period_us, wait):
                if not 0 < info.drive_limit <= wire.FULL_DRIVE or info.period_us != period_us:
                    raise PlantError(f"{self.name} answers with a wrong drive limit or period")
                self._full_drive = info.drive_limit
                return info
        raise PlantError(f"{self.name} {self._diagnosis(timeout)}")

    def round_trip(self, period: float) -> float:
        """Return the time from a message to its answer, s. Acts as `start` does."""
        times = []
        for _ in range(PINGS):
            sent = self._clock()
            self.start(period)
            times.append(self._clock() - sent)
        return min(times)  # a busy computer delays some answers, a slow adapter all of them

    def describe(self, period: float) -> Parts:
        """Return what is wired to the board. Acts as `start` does.

        A board answers in order, so one that keeps answering only the `Hello` behind the question
        runs the first release's sketch.
        """
        for _ in range(DESCRIBE_TRIES):
            self.send(wire.Describe())
            self.start(period)
            if self._parts is not None:
                return self._checked(self._parts)
        return Parts()

    def receive(self, timeout: float) -> Reading | None:
        """Return the newest unread reading, waiting up to `timeout` seconds for one."""
        deadline = self._clock() + timeout
        wait = timeout > 0
        while True:
            self._pump(wait)
            if self._unread is not None:
                raw, self._unread = self._unread, None
                if reading := self._unwrap(raw):
                    return reading
            if self._clock() >= deadline:
                return None

    def drive(self, seq: int, u: float) -> None:
        """Answer a reading. A command of 1 is the most that the device allows."""
        if not -1.0 <= u <= 1.0:
            if u - u:  # NaN or infinite
                self.stop()
                raise PlantError(f"refused to send the command {u}")
            u = 1.0 if u > 0 else -1.0
        self.send(wire.Drive(seq & 0xFFFF, round(u * self._full_drive)))

    def stop(self) -> None:
        """Zero the drive and disarm. Sent twice, as nothing else repeats it if it is lost."""
        self.send(wire.Stop())
        self.send(wire.Stop())

    def send(self, message: wire.Message) -> None:
        """Write one frame.

        pyserial also times out on a frame that has left, if this process stalled meanwhile. So it
        takes two time-outs in a row to end the link.
        """
        was_late, self._is_late = self._is_late, False
        try:
            self._open_port().write(wire.encode(message))
        except SerialTimeoutException as error:
            self._is_late = True
            if was_late:
                self._fail(error)
        except OSError as error:
            self._fail(error)

    def close(self) -> None:
        """Say goodbye and close the port. Never raises."""
        with suppress(PlantError):
            self.send(wire.Bye())
        self._close_port()

    def _checked(self, parts: Parts) -> Parts:
        try:
            parts = parts._replace(motor=Motor(parts.motor), sensor=Sensor(parts.sensor))
        except ValueError:
            raise PlantError(
                f"{self.name} has a motor or a sensor that this gkadp does not know; "
                "flash the sketch from `gkadp firmware`"
            ) from None
        if parts.motor == Motor.STEPPER and not (parts.acceleration and parts.top_rate):
            raise PlantError(f"{self.name} has a stepper, but no acceleration or top step rate")
        if parts.sensor != Sensor.INCREMENTAL and not parts.angle_counts:
            raise PlantError(f"{self.name} has an absolute sensor, but does not tell its counts")
        return parts

    def _call(self, period_us: int, timeout: float) -> Info | None:
        self._token = self._token % 0xFFFF + 1
        self._asked.add(self._token)
        self.send(Hello(wire.VERSION, self._token, period_us))
        deadline = self._clock() + timeout
        while self._clock() < deadline:
            self._pump(wait=True, size=1)
            if self._info is not None and self._info.token == self._token:
                return self._info
        return None

    def _pump(self, wait: bool, size: int = wire.SAMPLE_FRAME_SIZE) -> None:
        """Read what has come. Asking for a whole sample makes the usual tick a single read."""
        port = self._open_port()
        try:
            begun = len(self._decoder.partial)
            data = port.read(max(size - begun - 1, 1) if begun else size) if wait else b""
            while len(data) < MAX_BACKLOG and (waiting := port.in_waiting):
                data += port.read(waiting)
        except OSError as error:
            self._fail(error)
        if self._info is None:
            self._heard = (self._heard + data)[:200]
        for message in self._decoder.feed(data):
            if isinstance(message, RawSample):
                self._take_sample(message)
            elif isinstance(message, Parts):
                self._parts = message
            else:
                self._take_other(message)

    def _take_sample(self, sample: RawSample) -> None:
        if self._unread is None or signed(sample.seq - self._unread.seq, 16) > 0:
            self._unread = sample

    def _take_other(self, message: wire.Message | Foreign) -> None:
        if isinstance(message, Foreign):
            raise PlantError(
                f"{self.name} speaks version {message.version} of the serial protocol and this "
                f"gkadp version {wire.VERSION}; flash the sketch from `gkadp firmware`"
            )
        if not isinstance(message, Info):
            raise PlantError(f"{self.name} echoes what it is sent, so it is a loopback, not a rig")
        if self._info is not None and message.boot != self._info.boot:
            raise PlantError(
                f"the board on {self.name} restarted and lost its homing; check its power supply"
            )
        if message.token in self._asked:
            self._info, self._unread = message, None
        elif self._info is not None:
            raise PlantError(f"another program took over the rig on {self.name}")

    def _unwrap(self, raw: RawSample) -> Reading | None:
        last = self._last
        if last is None:
            counts = signed(raw.angle, 32), signed(raw.position, 32)
            last = Reading(raw.seq - 1, 0.0, *counts, 0.0, 0, 0, 0, 0)
            self._time_us = raw.time_us
        ticks = signed(raw.seq - last.seq, 16)
        if ticks <= 0:
            return None
        self._time_us += (raw.time_us - self._time_us) % 2**32
        self._last = Reading(
            last.seq + ticks,
            self._time_us / 1e6,
            last.angle + signed(raw.angle - last.angle, 32),
            last.position + signed(raw.position - last.position, 32),
            raw.u / self._full_drive,
            raw.flags,
            raw.fault,
            last.angle_errors + (raw.angle_errors - last.angle_errors) % 0x10000,
            last.position_errors + (raw.position_errors - last.position_errors) % 0x10000,
        )
        return self._last

    def _diagnosis(self, timeout: float) -> str:
        flash = "flash the sketch from `gkadp firmware`"
        if self._info is not None:
            return "stopped answering"
        if not self._heard:
            return f"did not answer in {timeout:g} s; {flash}, and check the port and rig.baud"
        text = " ".join(self._heard.decode("latin-1").split())
        if text.isascii() and text.isprintable():
            return f"sends text ({text[:40]!r}), so it runs other firmware; {flash}"
        return (
            f"sends bytes that are no answer; rig.baud is not the firmware's baud rate, or {flash}"
        )

    def _open_port(self) -> Port:
        if self._port is None:
            raise PlantError(f"the link to {self.name} is closed")
        return self._port

    def _fail(self, error: OSError) -> NoReturn:
        # Closing waits for unsent bytes, and they must not reach the motor late either.
        with suppress(Exception):  # after a hang-up this raises termios.error, not an OSError
            self._open_port().reset_output_buffer()
        self._close_port()
        raise PlantError(f"lost the link to {self.name}: {error}") from None

    def _close_port(self) -> None:
        port, self._port = self._port, None
        if port is not None:
            with suppress(OSError):
                port.close()

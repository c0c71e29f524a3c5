"""The faults of the link, the rig and the learner. Each returns a few words on what it did."""

import math
from collections.abc import Callable
from random import Random
from typing import NoReturn

import msgpack

from ...controller.contracts.learner import Learner, Observation
from ...controller.contracts.listener import Inbox
from ...controller.contracts.plant import STATE_NAMES
from ...controller.contracts.records import Event
from ...drivers.serial import protocol as serial_protocol
from ...drivers.zmq import wire as zmq_wire
from ...plant_sim.mechanisms.cart import Motion
from ...plant_sim.serial.rig import flip_bits
from .cable import PERIOD, Cable, Tamper, intact

ANGLE, POSITION = 0, 2
NON_FINITE = (math.nan, math.inf, -math.inf)
WRONG_VALUES: tuple[object, ...] = (None, "text", [1.0], {}, 2**40, -7)


class Saboteur:
    """Has one method for each kind of fault that needs no process."""

    def __init__(self, cable: Cable, learner: Learner, inbox: Inbox, random: Random) -> None:
        self._cable, self._device = cable, cable.device
        self._learner, self._inbox = learner, inbox
        self._random = random
        sim = cable.device.settings  # a stepper's position is a count of steps, which cannot fail
        self._sensors = (ANGLE, POSITION) if sim.travels and sim.actuator == "force" else (ANGLE,)

    def inject(self, kind: str) -> str:
        """Start a fault now, so that the next sample is the first that it touches."""
        fault: Callable[[], str] = getattr(self, kind.lower().replace(" ", "_").replace("-", "_"))
        return fault()

    def no_fault(self) -> str:
        return "nothing"

    def foreign_policy(self) -> str:
        return "from the start"

    def ordinary_end(self) -> str:
        event = self._random.choice((Event("end"), Event("interrupt")))
        self._inbox.append(event)
        return event.kind

    def lost_sample(self) -> str:
        self._tamper(lambda frame: [])
        return "one"

    def lost_burst(self) -> str:
        count = self._random.randint(2, 8)
        self._tamper(*[lambda frame: []] * count)
        return f"{count} samples"

    def late_sample(self) -> str:
        delay = self._random.uniform(0.005, 0.07)  # the watchdog allows no more
        self._tamper(lambda frame: [(delay, frame)])
        return f"by {1e3 * delay:.0f} ms"

    def repeated_sample(self) -> str:
        delay, copies = self._random.uniform(0.0, PERIOD), self._random.randint(1, 5)
        self._tamper(lambda frame: [(0.0, frame), *[(delay, frame)] * copies])
        return f"{copies} more times"

    def reordered_samples(self) -> str:
        held: list[bytes] = []
        delay = self._random.uniform(0.0, PERIOD)

        def hold(frame: bytes) -> list[tuple[float, bytes]]:
            held.append(frame)
            return []

        self._tamper(hold, lambda frame: [(0.0, frame), (delay, held[0])])
        return "two swapped"

    def malformed_sample(self) -> str:
        random = self._random
        ways: dict[str, Callable[[bytes], bytes]] = {
            "cut short": lambda frame: frame[: random.randrange(1, len(frame) - 1)],
            "noise": lambda frame: random.randbytes(random.randint(1, 200)),
            "flipped bits": lambda frame: flip_bits(frame, random),
        }
        if self._cable.link == "zeromq":
            key = random.choice(("type", "seq", "t", "angle", "position", "u", "armed"))
            value = random.choice(WRONG_VALUES)
            ways[f"{key} = {value!r}"] = lambda frame: _with(frame, key, value)
            ways[f"no {key}"] = lambda frame: frame.replace(msgpack.packb(key), b"\xa1?", 1)
        way = random.choice(list(ways))
        self._tamper(lambda frame: intact(ways[way](frame)))
        return way

    def oversized_sample(self) -> str:
        if self._cable.link == "zeromq":
            size = zmq_wire.MAX_MESSAGE + self._random.randrange(1 << 20)
            self._tamper(lambda frame: intact(_with(frame, "padding", bytes(size))))
        else:
            size = serial_protocol.MAX_FRAME * 2 ** self._random.randint(0, 11)
            self._tamper(lambda frame: intact(frame[:-1] + b"\x55" * size + b"\0"))
        return f"{size} bytes"

    def non_finite_sample(self) -> str:
        key = self._random.choice(("angle", "position", "angle", "position", "t", "u"))
        value = self._random.choice(NON_FINITE)
        self._tamper(lambda frame: intact(_with(frame, key, value)))
        return f"{key} = {value}"

    def jump_in_one_sample(self) -> str:
        return self._jump(lasting=0.5 * PERIOD)

    def lasting_jump(self) -> str:
        return self._jump(lasting=math.inf)

    def frozen_pole_encoder(self) -> str:
        return self._scale(ANGLE, 0.0)

    def frozen_cart_encoder(self) -> str:
        return self._scale(POSITION, 0.0)

    def reversed_from_the_start(self) -> str:
        return self._reverse(about=0.0)

    def reversed_in_mid_run(self) -> str:
        return self._reverse(about=None)

    def jammed_cart(self) -> str:
        self._device.jam()
        return f"at {self._device.state[POSITION]:.2f} m"

    def silent_plant(self) -> str:
        self._cable.tamper = lambda frame: []
        self._cable.deaf = self._random.random() < 0.5
        return "and deaf" if self._cable.deaf else "but listening"

    def restarted_plant(self) -> str:
        self._cable.board.power_up()
        return "disarmed"

    def learner_raises(self) -> str:
        def fail(*arguments: object) -> NoReturn:
            raise RuntimeError("an injected fault")

        # `progress` is called on every tick, also while a reset drives in the learner's place.
        method = self._random.choice(("act", "learn", "next_job"))
        for name in (method, "progress"):
            setattr(self._learner, name, fail)
        return f"in {method} or progress"

    def learner_returns_nan(self) -> str:
        act, value = self._learner.act, self._random.choice(NON_FINITE)
        left = iter(range(count := self._random.choice((1, 10, 1000))))

        def broken(observation: Observation) -> float:
            return act(observation) if next(left, None) is None else value

        self._learner.act = broken  # type: ignore[method-assign]
        return f"{value} for {count} ticks"

    def _tamper(self, *steps: Tamper) -> None:
        """Treat the next frames each by one step."""
        left = iter(steps)
        self._cable.tamper = lambda frame: next(left, intact)(frame)

    def _jump(self, lasting: float) -> str:
        """Shift a reading for some seconds from the next sample, whenever that is taken."""
        until = math.inf
        index = self._random.choice(self._sensors)
        largest = math.pi if index == ANGLE else 2 * min(self._device.settings.track, 1.0)
        size = self._random.choice((-1, 1)) * largest * 10 ** self._random.uniform(-2.0, 0.0)

        def distort(reading: Motion) -> Motion:
            nonlocal until
            values, until = list(reading), min(until, self._device.t + lasting)
            values[index] += size * (self._device.t < until)
            return values[0], values[1], values[2], values[3]

        self._device.distort = distort
        return f"{STATE_NAMES[index]} by {size:.3g}"

    def _reverse(self, about: float | None) -> str:
        index = self._random.choice((None, *self._sensors))
        if index is not None:
            return self._scale(index, -1.0, about)
        self._device.reverse_motor()
        return "motor"

    def _scale(self, index: int, factor: float, about: float | None = None) -> str:
        """Multiply what an encoder counts from `about`, by default its present reading."""
        origin = self._device.read()[index] if about is None else about

        def distort(reading: Motion) -> Motion:
            values = list(reading)
            values[index] = origin + factor * (values[index] - origin)
            values[index + 1] *= factor
            return values[0], values[1], values[2], values[3]

        self._device.distort = distort
        return STATE_NAMES[index]


def _with(frame: bytes, key: str, value: object) -> bytes:
    return bytes(msgpack.packb({**zmq_wire.unpack(frame), key: value}))

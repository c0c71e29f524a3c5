"""The floor: a node that answers each sample with zero and does nothing else.

python -m gkadp.tools.bench.echo ADDRESS SECONDS [lockstep]
"""

import sys

import msgpack
import serial
import zmq

from ...drivers.serial import protocol as wire
from ..run.priority import set_priority

PERIOD = 0.02  # s
TIMEOUT = 10  # s
PRIORITY = 1  # as `gkadp run` asks for, so that the two meet the same scheduler


def echo_zmq(address: str, ticks: int, lockstep: bool) -> None:
    """Answer this many samples over ZeroMQ."""
    with zmq.Context() as context, context.socket(zmq.DEALER) as socket:
        socket.rcvtimeo = socket.linger = 1000 * TIMEOUT
        socket.connect(address)
        hello = {"type": "hello", "version": 1, "period": PERIOD, "lockstep": lockstep, "seed": 0}
        socket.send(msgpack.packb(hello))
        socket.send(msgpack.packb({"type": "arm"}))
        socket.recv()  # the info, after which ZeroMQ's threads are running
        if not lockstep:
            set_priority(PRIORITY)
        while ticks:
            message = msgpack.unpackb(socket.recv())
            if message["type"] == "sample":
                socket.send(msgpack.packb({"type": "drive", "seq": message["seq"], "u": 0.0}))
                ticks -= 1
        socket.send(msgpack.packb({"type": "bye"}))


def echo_serial(address: str, ticks: int) -> None:
    """Answer this many samples over a serial port."""
    decoder = wire.Decoder()
    set_priority(PRIORITY)
    with serial.Serial(address, timeout=0.2) as port:
        for _ in range(5 * TIMEOUT):  # opening the port reboots the board
            port.write(wire.encode(wire.Hello(wire.VERSION, 1, round(1e6 * PERIOD))))
            if any(isinstance(message, wire.RawSample) for message in decoder.feed(port.read(999))):
                break
        port.write(wire.encode(wire.Arm()))
        while ticks and (data := port.read(wire.SAMPLE_FRAME_SIZE)):
            for message in decoder.feed(data):
                if isinstance(message, wire.RawSample):
                    port.write(wire.encode(wire.Drive(message.seq, 0)))
                    ticks -= 1
        port.write(wire.encode(wire.Bye()))


if __name__ == "__main__":
    print(f"echo at {1 / PERIOD:.0f} Hz;", file=sys.stderr, flush=True)
    where, count = sys.argv[1], round(float(sys.argv[2]) / PERIOD)
    if "://" in where:
        echo_zmq(where, count, lockstep=sys.argv[3:] == ["lockstep"])
    else:
        echo_serial(where, count)

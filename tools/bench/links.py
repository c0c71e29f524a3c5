"""A node in real time against a plant that times each of its answers."""

import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from time import perf_counter

from ...drivers.serial import protocol as wire
from ...drivers.zmq_stats import link_statistics
from ...plant_sim.serial.board import VirtualBoard
from ...plant_sim.serial.rig import VirtualRig
from ...plant_sim.serial.server import Terminal, serve
from ...plant_sim.zmq.launch import simulator
from ...plant_sim.zmq.link_meter import LinkMeter
from ..config.loading import Config, load_config
from .processes import GKADP, PYTHON, failure, started

ECHO = "echo"
Figures = dict[str, float]  # as `LinkMeter.summary`


class MeteredTerminal(Terminal):
    """Times samples from the moment that they are written."""

    def __init__(self) -> None:
        super().__init__()
        self.meter = LinkMeter()
        self.serving, self._is_homed = True, False
        self._outgoing, self._incoming = wire.Decoder(), wire.Decoder()

    def read(self, timeout: float) -> bytes | None:
        if not self.serving:
            raise EOFError
        data, now = super().read(timeout), perf_counter()
        for message in self._incoming.feed(data or b""):
            if isinstance(message, wire.Drive):
                self.meter.answered(message.seq, now)
        return data

    def write(self, data: bytes) -> None:
        for message in self._outgoing.feed(data):
            if isinstance(message, wire.RawSample):
                was_homed, self._is_homed = self._is_homed, bool(message.flags & wire.HOMED)
                if self._is_homed and not was_homed:  # the run begins
                    self.meter = LinkMeter()
                self.meter.sent(message.seq, perf_counter())
        super().write(data)


@contextmanager
def virtual_rig(config: Config) -> Iterator[MeteredTerminal]:
    """Serve the rig of `gkadp sim --serial` from a thread, while the caller only waits."""

    def serve_until_told() -> None:
        rig = VirtualRig(VirtualBoard(config.sim, config.virtual_rig), config.virtual_rig)
        with suppress(EOFError):
            serve(rig, terminal, say=lambda line: None)

    terminal = MeteredTerminal()
    with terminal:
        thread = threading.Thread(target=serve_until_told, daemon=True)
        thread.start()
        try:
            yield terminal
        finally:
            terminal.serving = False
            thread.join()


@contextmanager
def timed_node(
    node: str, preset: str, seconds: float, folder: Path, *options: object, serial: bool = False
) -> Iterator[Callable[[], Figures]]:
    """Start the echo node or a learner. Yields what waits for its end and gives the figures."""
    config = load_config(preset)
    with ExitStack() as stack:
        terminal = stack.enter_context(virtual_rig(config)) if serial else None
        address = terminal.name if terminal else stack.enter_context(simulator(config.sim))
        words: tuple[object, ...] = (*PYTHON, "-m", f"{__package__}.echo", address, seconds)
        if node != ECHO:
            words = (*GKADP, "run", preset, "--plant", address, "--learner", node, "--json")
            words += ("--duration", seconds, *options)
            if serial:
                words += ("--set", f"rig.travel={2 * config.sim.track}")
                words += ("--set", f"rig.angle_counts={config.sim.angle_counts}")
        process = stack.enter_context(
            started(*words, folder=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        )

        def finish() -> Figures:
            said = ["", *(process.stderr or ())]
            if process.wait():
                raise failure(process, said[-1])
            return terminal.meter.summary() if terminal else link_statistics(address)

        yield finish

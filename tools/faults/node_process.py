"""A whole `gkadp run` on a terminal of its own, with every process that it starts."""

import os
import pty
import subprocess
import sys
import termios
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

import psutil

ORPHAN_AFTER = 10.0  # s that a child may outlive the node on a busy machine


class NodeProcess:
    """Leaving the `with` block ends whatever is left of it."""

    def __init__(self, words: list[str], folder: Path) -> None:
        self._screen, self._terminal = pty.openpty()
        os.set_blocking(self._screen, False)
        self._output = b""
        self._children: set[psutil.Process] = set()
        self.process = psutil.Popen(
            [sys.executable, "-P", "-m", "gkadp.tools.cli", "run", *words],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=self._terminal,
            stderr=self._terminal,
            start_new_session=True,
            # A limit on the size of files must not cut Python's cache short.
            env={**os.environ, "TERM": "xterm", "PYTHONDONTWRITEBYTECODE": "1"},
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for process in (*self.children(), self.process):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()
        os.close(self._screen)
        os.close(self._terminal)

    @property
    def status(self) -> int | None:
        """The exit status, minus the signal's number if one killed it, or None while it runs."""
        status: int | None = self.process.poll()
        return status

    def output(self) -> str:
        """Return all that it has written. Call this often, or the terminal fills."""
        with suppress(BlockingIOError):
            while data := os.read(self._screen, 65536):
                self._output += data
        return self._output.decode(errors="replace")

    def block_terminal(self, blocked: bool) -> None:
        """Act as Ctrl-S or Ctrl-Q."""
        termios.tcflow(self._terminal, termios.TCOOFF if blocked else termios.TCOON)

    def children(self) -> set[psutil.Process]:
        """Return its children, with all that earlier calls have seen."""
        with suppress(psutil.NoSuchProcess):
            self._children.update(self.process.children(recursive=True))
        return self._children

    def child(self, module: str) -> psutil.Process | None:
        """Return the living child that runs a module."""
        for child in self.children():
            with suppress(psutil.NoSuchProcess):
                if any(word.endswith(module) for word in child.cmdline()):
                    return child
        return None

    def orphans(self) -> list[psutil.Process]:
        """Return the children that outlive it."""
        deadline = time.monotonic() + ORPHAN_AFTER
        while (left := list(filter(_is_alive, self._children))) and time.monotonic() < deadline:
            time.sleep(0.02)
        return left


def _is_alive(process: psutil.Process) -> bool:
    try:  # a container may have nobody to reap a zombie
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False

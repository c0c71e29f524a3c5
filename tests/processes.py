"""Waiting for things that other processes do."""

import time
from collections.abc import Callable

import psutil


def eventually(condition: Callable[[], object], patience: float = 60.0) -> None:
    deadline = time.monotonic() + patience
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def has_ended(process: psutil.Process) -> bool:
    try:
        return process.status() == psutil.STATUS_ZOMBIE  # a container may have nobody to reap it
    except psutil.NoSuchProcess:
        return True

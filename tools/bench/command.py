"""The options of `gkadp bench`."""

import tempfile
from importlib import import_module
from pathlib import Path
from typing import Annotated, Literal, get_args

from cyclopts import Parameter, validators

Part = Literal[
    "latency",
    "missed",
    "swing_up",
    "action",
    "lockstep",
    "learning",
    "start",
    "memory",
    "samples",
    "commands",
]
Positive = Annotated[float, Parameter(validator=validators.Number(gt=0, lt=1e9))]


def command(
    *parts: Part,
    out: Path = Path("bench"),
    seconds: Positive = 10.0,
    missed_seconds: Positive = 600.0,
    memory_hours: Positive = 10.0,
    log_seconds: Positive = 3600.0,
    seeds: Annotated[int, Parameter(validator=validators.Number(gte=1))] = 5,
    peer_cpu: Positive = 400.0,
) -> int:
    """Measure speed and memory beside the peers, and write the tables as Markdown.

    Run it on a quiet machine. The exit status is 1 if a target of a part just measured is missed.

    Parameters
    ----------
    parts
        What to measure; the default is all. action and learning need the extra `bench`.
    out
        The folder for benchmark.md. Parts measured into it earlier stay in the tables.
    seconds
        latency, samples: the length of each real-time run.
    missed_seconds
        missed: the length of the real-time run.
    memory_hours
        memory: the plant time of the lockstep run.
    log_seconds
        commands: the plant time of the large log.
    seeds
        swing_up and learning: the runs of each learner, of which the median is taken.
    peer_cpu
        learning: the CPU seconds after which a peer is given up.
    """
    from ...controller.storage.kinds import MARKDOWN, RESULTS
    from ...controller.storage.outputs import check_outputs
    from .plan import Plan, require_peers
    from .table import save_part, write_tables

    chosen = list(dict.fromkeys(parts or get_args(Part)))
    if {"action", "learning"} & set(chosen):
        require_peers()
    out.mkdir(parents=True, exist_ok=True)
    check_outputs((out / "benchmark.md", MARKDOWN), *((out / f"{p}.json", RESULTS) for p in chosen))
    missed_one = False
    for part in chosen:
        module, rows = import_module(f"{__package__}.{part}"), []
        with tempfile.TemporaryDirectory(prefix="gkadp-bench-") as folder:
            plan = Plan(
                Path(folder),
                seconds,
                missed_seconds,
                memory_hours,
                log_seconds,
                seeds,
                peer_cpu,
            )
            for row in module.measure(plan):
                print(" | ".join(filter(None, row.cells())), flush=True)
                rows.append(row)
        save_part(out, part, plan.options(module.OPTIONS), rows)
        page = write_tables(out, get_args(Part))
        missed_one |= any(row.met is False for row in rows)
    print(f"wrote {page}")
    return int(missed_one)

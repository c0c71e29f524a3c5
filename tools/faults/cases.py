"""The kinds of fault, and the case that each seed stands for."""

from functools import cache
from random import Random
from typing import Literal, NamedTuple

LINKS = ("zeromq", "serial")
PHASES = ("homing", "exploring", "learning", "swinging up", "holding", "resetting")
PRESETS = ("belt", "rack", "short-track", "pilco")
DRAWN_RIGS = 8  # from the envelope, anew for each round
REPEATS = 4  # in a round, of each case that needs no process


class Kind(NamedTuple):
    """A kind of fault, and what it must do to the run."""

    name: str
    run_must: Literal["go on", "end"] | None = None
    needs_process: bool = False
    takes_motor: bool = False  # the node cannot brake, or is told to cut the drive at once


KINDS = {
    kind.name: kind
    for kind in (
        Kind("lost sample", "go on"),
        Kind("late sample", "go on"),
        Kind("repeated sample", "go on"),
        Kind("reordered samples", "go on"),
        Kind("malformed sample", "go on"),
        Kind("oversized sample", "go on"),
        Kind("non-finite sample", "go on"),
        Kind("jump in one sample", "go on"),
        Kind("lost burst"),
        Kind("lasting jump"),
        Kind("frozen pole encoder", "end"),
        Kind("frozen cart encoder", "end"),
        Kind("reversed from the start"),
        Kind("reversed in mid-run"),
        Kind("jammed cart", "end"),
        Kind("silent plant", "end", takes_motor=True),
        Kind("restarted plant", "end", takes_motor=True),
        Kind("learner raises", "end"),
        Kind("learner returns NaN", "go on"),
        Kind("second node", "go on", needs_process=True),
        Kind("killed worker", "go on", needs_process=True),
        Kind("hung worker", "go on", needs_process=True),
        Kind("full disk", "go on", needs_process=True),
        Kind("blocked terminal", "go on", needs_process=True),
        Kind("viewer never reads", "go on", needs_process=True),
        *(
            Kind(name, "end", needs_process=True, takes_motor=True)
            for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGKILL", "SIGSTOP")
        ),
    )
}


class Case(NamedTuple):
    """One run of the campaign. The seed also gives the fault's moment and size."""

    seed: int
    kind: Kind
    phase: str
    link: str
    rig: str | int  # a preset, or the seed of a rig from the envelope


def case_of(seed: int) -> Case:
    """Return a seed's case. Each round of consecutive seeds holds every combination."""
    round_number, place = divmod(seed, len(_round()))
    kind, phase, link = _round()[place]
    drawn = range(round_number * DRAWN_RIGS, (round_number + 1) * DRAWN_RIGS)
    random = Random(f"rig {seed}")
    rig: str | int = random.choice(PRESETS) if random.random() < 0.5 else random.choice(drawn)
    if (phase, link) == ("resetting", "zeromq") and random.random() < 0.5 and _can_jump(kind):
        rig = "paper-cartpole"
    return Case(seed, kind, phase, link, rig)


@cache
def _round() -> list[tuple[Kind, str, str]]:
    combinations = [
        (kind, phase, link)
        for kind in KINDS.values()
        for phase in PHASES
        for link in LINKS
        if _can_occur(kind, phase, link)
        for _ in range(1 if kind.needs_process else REPEATS)
    ]
    Random("round").shuffle(combinations)  # so that a few seeds are a fair slice
    return combinations


def _can_occur(kind: Kind, phase: str, link: str) -> bool:
    if phase == "homing" and (link == "zeromq" or kind.name.startswith("learner")):
        return False
    if kind.name == "reversed from the start":  # met by whichever phase comes first
        return phase == "homing" if link == "serial" else phase not in ("learning", "holding")
    return not (kind.name == "non-finite sample" and link == "serial")  # frames hold integers


def _can_jump(kind: Kind) -> bool:
    """The paper's plant is reset by a jump. It has no encoders, wiring or track to go wrong."""
    return not kind.name.startswith(("frozen", "reversed", "jammed"))

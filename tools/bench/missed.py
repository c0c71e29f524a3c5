"""Samples whose answer had not reached the plant when the next one left."""

from collections.abc import Iterator

from .links import ECHO, timed_node
from .plan import Plan
from .table import Row

OPTIONS = ("missed_seconds",)
ALLOWANCE = 0.0005  # of the ticks


def measure(plan: Plan) -> Iterator[Row]:
    # Side by side, each with its own simulator, so that both meet the same stalls of the machine.
    with (
        timed_node(ECHO, "belt", plan.missed_seconds, plan.folder) as finish_echo,
        timed_node("gkadp", "belt", plan.missed_seconds, plan.folder) as finish_ours,
    ):
        ours, echo = finish_ours(), finish_echo()
    ticks = ours["answered"] + ours["unanswered"]
    yield Row(
        f"Missed ticks in {plan.missed_seconds:g} s, `gkadp` on `belt`",
        f"{ours['unanswered']:.0f} of {ticks:,.0f}",
        f"echo {echo['unanswered']:.0f} of {echo['answered'] + echo['unanswered']:,.0f}",
        f"≤ echo + {100 * ALLOWANCE:g} %",
        ours["unanswered"] <= echo["unanswered"] + ALLOWANCE * ticks,
    )

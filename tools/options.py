"""Options that several commands share."""

from typing import Annotated, Literal

from cyclopts import Parameter

# As in the `[run]` section, whose module is too slow to import for a help text.
LearnerName = Literal["gkadp", "paper", "khdp", "lqr"]

Overrides = Annotated[
    tuple[str, ...],
    Parameter(
        name="--set",
        help="Override a setting, as section.key=value. May be repeated.",
        allow_leading_hyphen=False,
        json_list=False,
        show_default=False,
    ),
]

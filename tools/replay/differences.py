"""Where two policies disagree."""

from collections.abc import Iterator

import numpy as np

from .recorded import RecordedRun

NOTABLE = 0.1  # of full drive
JOINED = 0.5  # s; differences closer than this make one stretch
MAX_STRETCHES = 12


def tell_differences(run: RecordedRun) -> Iterator[str]:
    """Yield lines about the column `other_u` against the logged command."""
    t, logged, other = (run.columns[name] for name in ("t", "u", "other_u"))
    gap = np.abs(other - logged)
    compared = int(np.isfinite(gap).sum())
    if not compared:
        yield "There is no tick on which both the logged learner and the policy would have driven."
        return
    differing = np.flatnonzero(gap > NOTABLE)
    yield (
        f"The policy differs by more than {NOTABLE:g} on {len(differing):,} of {compared:,} ticks "
        f"(rms difference {np.sqrt(np.nanmean(gap**2)):.3f})."
    )
    if not len(differing):
        return
    stretches = np.split(differing, np.flatnonzero(np.diff(t[differing]) > JOINED) + 1)
    largest = sorted(stretches, key=lambda ticks: -gap[ticks].sum())[:MAX_STRETCHES]
    yield f"{'from, s':>10}{'to, s':>10}{'most at, s':>12}{'logged':>8}{'policy':>8}  stage"
    for ticks in sorted(largest, key=lambda ticks: ticks[0]):
        worst = ticks[gap[ticks].argmax()]
        yield (
            f"{t[ticks[0]]:10.2f}{t[ticks[-1]]:10.2f}{t[worst]:12.2f}"
            f"{logged[worst]:8.2f}{other[worst]:8.2f}  {run.columns['stage'][worst]}"
        )
    if len(stretches) > len(largest):
        yield f"({len(stretches) - len(largest):,} smaller stretches are left out)"

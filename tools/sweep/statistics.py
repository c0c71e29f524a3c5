"""Rates with confidence intervals, and the summary of a group of runs."""

import math
from collections.abc import Mapping, Sequence
from statistics import NormalDist, fmean, median, stdev
from typing import Any

CRITERIA = ("held", "balanced", "centred")
Z = NormalDist().inv_cdf(0.975)


def wilson_interval(successes: int, trials: int) -> tuple[float, float]:
    """Return Wilson's 95 % interval for a rate. Unlike p ± 2σ, it holds up at 0 and at 100 %."""
    if not trials:
        return 0.0, 1.0
    centre = successes + Z * Z / 2
    half = Z * math.sqrt(successes * (trials - successes) / trials + Z * Z / 4)
    low, high = ((centre + side * half) / (trials + Z * Z) for side in (-1, 1))
    return (low if successes else 0.0), (high if successes < trials else 1.0)


def summarise(runs: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Return flat figures for some runs. None stands where a figure does not apply."""
    summary: dict[str, Any] = {"runs": len(runs)}
    for criterion in CRITERIA:
        # A run that ended before it could be judged is a failure, if any run could be judged.
        applies = any(run[criterion] is not None for run in runs)
        count = summary[criterion] = sum(bool(run[criterion]) for run in runs)
        figures = (count / len(runs), *wilson_interval(count, len(runs)))
        for name, value in zip(("rate", "low", "high"), figures, strict=True):
            summary[f"{criterion}_{name}"] = value if applies else None
    # A run that never held counts as endless, so that failing cannot improve these figures.
    times = [math.inf if run["time_to_hold_s"] is None else run["time_to_hold_s"] for run in runs]
    for name, time in (("median", median(times)), ("worst", max(times))):
        summary[f"{name}_time_to_hold_s"] = round(time, 6) if math.isfinite(time) else None
    costs = [run["cost"] for run in runs]
    summary["mean_cost"] = fmean(costs)
    summary["mean_cost_error"] = stdev(costs) / math.sqrt(len(runs)) if len(runs) > 1 else None
    summary["end_stop_hits"] = sum(run["end_stop_hits"] for run in runs)
    summary["faults"] = sum(run["fault"] is not None for run in runs)
    return summary

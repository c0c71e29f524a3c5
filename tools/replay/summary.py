"""A recorded run in words: the figures that head a report, and the text form of a replay."""

from collections.abc import Iterator
from datetime import UTC, datetime

import numpy as np

from .recorded import RecordedRun

MAX_EVENTS = 60


def figures(run: RecordedRun) -> dict[str, str]:
    """Return each figure that applies to the run, by its label."""
    header, outcome, ending = run.log.header, run.outcome, run.ending
    started = datetime.fromtimestamp(header.started_ns // 10**9, UTC)
    latency = 1000 * run.columns["latency"][np.isfinite(run.columns["latency"])]
    acted = ", ".join(f"{name} {ticks:,}" for name, ticks in run.interventions().most_common())
    lockstep = header.config.get("run", {}).get("lockstep")
    rows = {
        "Plant": run.info.name,
        "Learner": header.learner + (", frozen" if header.frozen else ""),
        "Seed": str(header.seed),
        "Started": f"{started:%Y-%m-%d %H:%M:%S} UTC" + (", in lockstep" if lockstep else ""),
        "Length": f"{run.duration:.2f} s, {outcome.ticks:,} ticks",
        "Ended": f"{ending.kind}: {ending.text}" if ending else "unknown: the log is cut off",
        "Held": _yes_or_no(outcome.held),
        "Time to hold": _amount(outcome.time_to_hold_s, ".2f", "s"),
        "Balanced": _yes_or_no(outcome.balanced),
        "Centred": _yes_or_no(outcome.centred),
        "Angle while held": _amount(outcome.hold_angle_rms, ".4f", "rad rms"),
        "Cart while held": _amount(outcome.hold_position_max, ".3f", "m from the centre at most"),
        "Cost": f"{outcome.cost:.2f}",
        "Falls": f"{sum(note.kind == 'fall' for _, note in run.notes):,}",
        "Resets": f"{outcome.resets:,}",
        "End-stop hits": "" if run.info.track is None else f"{outcome.end_stop_hits:,}",
        "Interventions, ticks": acted or "none",
        "Missed ticks": f"{outcome.missed_ticks:,}",
        "Latency": "{:.2f} ms median, {:.2f} at 99 %, {:.2f} worst".format(
            *np.percentile(latency, [50, 99, 100])
        )
        if len(latency)
        else "",
    }
    return {label: text for label, text in rows.items() if text}


def events(run: RecordedRun, limit: int) -> tuple[list[tuple[float, str, str]], int]:
    """Return (time, kind, text) of the notes, and how many were left out to keep to `limit`.

    Resets go first, as a paper run has thousands. Then the middle of the run goes.
    """
    notes = [(t, str(note.kind), note.text) for t, note in run.notes]
    if len(notes) > limit:
        notes = [note for note in notes if note[1] != "reset"]
    if len(notes) > limit:
        notes = notes[: limit // 2] + notes[-limit // 2 :]
    return notes, len(run.notes) - len(notes)


def text_summary(run: RecordedRun) -> Iterator[str]:
    """Yield the lines that `gkadp replay` prints."""
    shown, left_out = events(run, MAX_EVENTS)
    for t, kind, text in shown:
        yield f"{t:9.2f} s  {kind:<8} {text}"
    if left_out:
        yield f"{'':13}({left_out:,} more events are left out)"
    yield ""
    for label, text in figures(run).items():
        yield f"{label:<22}{text}"


def _yes_or_no(answer: bool | None) -> str:
    return {True: "yes", False: "no", None: ""}[answer]


def _amount(value: float | None, form: str, unit: str) -> str:
    return "" if value is None else f"{value:{form}} {unit}"

"""One round of learning, as the worker runs it."""

from dataclasses import dataclass

import numpy as np

from ...contracts.layout import Layout
from ...contracts.numbers import Arrays
from ...contracts.study import Study, planned
from .critic import Critic, Reader
from .gate import judge
from .phases import choose_samples, iterate_values, move_widths, refine_samples
from .settings import GkAdpSettings

REFINED_SHARE = 0.2  # of the samples and of the backed-up states
PLANNED_SIZE = 0.6  # of both, where the plant waits for the round's model too


@dataclass(frozen=True)
class Round:
    """Everything that a round depends on."""

    settings: GkAdpSettings
    study: Study
    read: Reader
    layout: Layout
    seed: int
    last: Arrays | None  # the result of the round before, which phase 1 and refinement build on
    incumbent: Arrays | None = None  # the critic in use, if the new one has to beat it
    slew: float | None = None

    def __call__(self) -> Arrays:
        """Return a new critic, with `verdict` = (better, share, time, nearest)."""
        rng, settings = np.random.default_rng(self.seed), self.settings
        last = None if self.last is None else Critic.from_arrays(self.last, self.read)
        objective = self.study(last.objective if last else None, settings.phase_1 is not False)
        # Once a critic has passed the gate on a known mechanism, these two earn nothing more.
        phase_1, refinement = (
            self.incumbent is None if wish is None else wish
            for wish in (settings.phase_1, settings.refinement)
        )
        size = PLANNED_SIZE if planned(objective) else 1.0
        states = objective.spread_states(round(size * settings.states), rng)
        widths = move_widths(last) if last and phase_1 else objective.first_widths
        samples = choose_samples(objective, widths, states, round(size * settings.centres))
        if last and self.last and refinement:
            visited = objective.scatter_states(self.last["visited"], rng)
            states[:, -visited.shape[1] :] = visited
            moved = refine_samples(last, visited, round(REFINED_SHARE * samples.shape[1]))
            samples[:, samples.shape[1] - moved.shape[1] :] = moved
        critic = iterate_values(objective, widths, samples, states, settings.sweeps)

        verdict = judge(critic, self.layout, self.seed, self.slew)
        better = True
        if self.incumbent is not None and verdict.share:
            incumbent = Critic.from_arrays(self.incumbent, self.read)
            incumbent.follow(objective.dynamics)
            better = verdict.time < judge(incumbent, self.layout, self.seed, self.slew).time
        kept = rng.integers(verdict.visited.shape[1], size=round(REFINED_SHARE * states.shape[1]))
        return {
            **critic.arrays(),
            "visited": verdict.visited[:, kept],
            "verdict": np.array([better, *verdict[:3]]),
        }

"""Explore, pump energy, catch: the classical controller of `--learner lqr` and of a reset."""

import numpy as np

from ..contracts.dynamics import Balancer, Dynamics
from ..contracts.layout import State
from ..contracts.learner import Observation
from ..contracts.mechanism import Mechanism
from .holding import Holding

CATCH_LEVELS = (14.0, 20.0)


class Pilot:
    """Call `act` on a tick, and `redesign` after its command has left."""

    def __init__(self, mechanism: Mechanism, rng: np.random.Generator, *, boxed: bool) -> None:
        """A `boxed` plant is reset before it gets far from its goal, so it needs no swing-up."""
        self._explorer = mechanism.explorer(rng)
        self._mechanism, self._boxed = mechanism, boxed
        self._holding = Holding(mechanism)
        self._design: tuple[Dynamics, Balancer] | None = None
        self._newest: Dynamics | None = None
        self.stage = "exploring"

    @property
    def model(self) -> Dynamics | None:
        """The model that it acts on."""
        return self._design[0] if self._design else None

    def offer(self, model: Dynamics | None, proven: bool = False) -> None:
        """Take a model for the next design, if it is `proven` or exploring has gone far enough."""
        if model is not None and (proven or self._design or self._explorer.has_learned(model)):
            self._newest = model

    def redesign(self) -> None:
        """Follow the newest model. One Riccati equation is light enough for the loop."""
        if self._newest is not None and self._newest != self.model:
            if self._design is None:
                self.stage = "swinging up"
            self._design = self._newest, self._mechanism.regulator(self._newest)

    def can_catch(self, state: State) -> bool:
        """Say whether the linear law can take the plant from here."""
        if self._design is None or self._boxed:
            return self._design is not None
        return self._holding.has_caught(self._design[1], state, CATCH_LEVELS)

    def act(self, seen: Observation) -> float:
        """Explore, swing up, or balance at a set-point."""
        state = seen.ahead
        if self._design is None:
            return self._explorer.act(state)
        model, regulator = self._design
        if self.can_catch(state):
            self.stage = "holding"
            return self._holding.balance(model, regulator, seen)
        self.stage = "swinging up"
        return model.command(self._mechanism.swing_up(model, state) or 0.0)

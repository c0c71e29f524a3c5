"""Takes the drift from a cart or an arm by its own encoder alone, once the pole's has died.

Let c be the centre of the whole mass, which no swing of the pole changes. Under a damper,
c″ = −k·x′, so c′ = −k·(x − x₀). A steady swing moves x evenly about x₀, and the centre is therefore
at rest whenever x passes the middle of its last swing. That holds for any pole and any gain.
"""

import math
from collections import deque

from ...contracts.mechanism import Belief
from .model import CartPoleModel

DAMPING = 4.0  # k, 1/s
STEADYING = 5.0  # time constants of that, before a swing counts
LONGEST = 4.0  # s


class Settling:
    """Call `command` on each tick until it gives None."""

    def __init__(self, model: CartPoleModel) -> None:
        self._model, self._left = model, LONGEST
        swing = math.tau / math.sqrt(model.gravity)
        self._places = deque[float](maxlen=round(swing / model.period))

    def command(self, belief: Belief) -> float | None:
        """Return the damper's command, or None at the moment to cut the drive."""
        model, places, (position, speed) = self._model, self._places, belief.state[2:]
        self._left -= model.period
        if LONGEST - self._left < STEADYING / DAMPING:
            places.clear()
        places.append(position)
        off = position - 0.5 * (min(places) + max(places))
        is_passing = len(places) == places.maxlen and off * (off + model.period * speed) <= 0.0
        if is_passing or self._left <= 0.0:
            return None
        return belief.direction * model.command(-DAMPING * speed / model.gain)

"""The last commands of a run, after which a cart or an arm stays on its track with no drive.

They act on `CartPoleModel.centre`, which a swinging pole cannot change. A frictionless cart then
swings about it. Where an error in `recoil` could matter, the drive is cut as sin(angle) turns
round: the centre's speed is then the cart's own.
"""

import math
from collections.abc import Callable

from ...contracts.layout import State
from ...contracts.mechanism import USUAL_DEADBAND, Belief
from ...contracts.plant import PlantInfo
from .model import CartPoleModel
from .settling import Settling

COAST_TIME = 4.0  # s for which a cart is followed with no drive
COAST_STEP = 0.025  # s
DRAG_ERROR = 0.5  # 1/s, by which half the model's drag may still overrate the true one
DRIFT_SHARE = 0.2  # of the way to the nearer end, over which the centre may drift
RESPONSE_TIME = 0.05  # s in which the brake tries to take all the speed
CLEARANCE = 1.25  # times the model's throw: as far as a falling pole throws a cart with some drag
LET_DOWN_TO = 0.8  # of the bound; else a let-down would end at the first coast that just fits
RECOIL_ERROR = 0.02  # m; a light pole's recoil is lost in the noise of a young model

# Without a model, by mechanism: the first command for a unit of speed. Each overshoot halves it.
UNKNOWN_GAIN = {"cart": 0.6, "rotary": 0.05}
UNKNOWN_DEADBAND = 0.1
UNDOING = 0.7  # the command with which earlier ones are taken back; about as they were given
UNKNOWN_RECOIL = 0.35  # m, the envelope's heaviest and longest pole
REGAIN_TIME = 0.3  # s without an overshoot, in which the command grows e-fold again


class Braking:
    """See `Stopping.brake`."""

    def __init__(
        self,
        info: PlantInfo,
        bound: float,
        park: Callable[[CartPoleModel, State], float | None],
    ) -> None:
        self._track, self._bound = info.track or math.inf, bound
        self._period, self._unknown_gain = info.period, UNKNOWN_GAIN[info.mechanism]
        self._park = park
        self._swing: float | None = None  # 1/s, the last rate of sin(angle)
        self._scale, self._side = 1.0, 0.0
        self._settling: Settling | None = None
        self._share = 1.0  # of the bound, within which a late coast must stay

    def command(self, belief: Belief, left: float) -> float | None:
        """Return this tick's command, or None once the drive can be cut."""
        if self._track == math.inf:
            return None
        model: CartPoleModel | None = belief.model
        swing, before = belief.state[1] * math.cos(belief.state[0]), self._swing
        self._swing = swing
        doubt = 0.0 if before is not None and swing * before <= 0.0 else abs(swing)
        if model is None:
            return self._without_model(belief, doubt) if left > 0.0 else None
        if belief.hidden is not None and not self._settling:
            is_safe = _outlasts_any_swing(model, belief.state, self._track)
            self._settling = None if is_safe else Settling(model)
        if self._settling:
            return self._settling.command(belief)
        if left <= 0.0 and belief.hidden is not None:
            return None  # a pole that is not seen cannot be let down
        if left <= 0.0:
            # No second of braking can tame a pole that by itself throws its cart into a stop.
            safe = self._coasts_within(model, belief.state, self._share * self._bound)
            self._share = LET_DOWN_TO
            u = None if safe else self._park(model, belief.ahead)
            return None if u is None else belief.direction * u
        # Cutting the drive may or may not cancel the commands that are on their way.
        slow = all(self._is_slow(model, state, doubt) for state in (belief.ahead, belief.state))
        if slow and self._coasts_within(model, belief.state, self._bound):
            return None
        return model.command(belief.direction * self._effort(model, belief.ahead, left))

    def _is_slow(self, model: CartPoleModel, state: State, doubt: float) -> bool:
        speed = abs(model.centre(state)[1]) + (0.0 if model.ramp else RECOIL_ERROR * doubt)
        drift = speed / max(_sure_drag(model), 1.0 / COAST_TIME)
        return drift < DRIFT_SHARE * (self._track - abs(state[2]))

    def _coasts_within(self, model: CartPoleModel, state: State, bound: float) -> bool:
        if abs(state[2]) + COAST_TIME * abs(model.centre(state)[1]) + 3.0 * model.throw < bound:
            return True
        bound = max(bound, abs(state[2]) + 0.2 * (self._track - abs(state[2])))
        heavier = min(1.15 * model.recoil, 0.9 / model.coupling)
        # Dry friction is the least certain of the losses, and is not only a help: a cart that
        # sticks while its pole begins to fall gives the whole mass a speed. A heavier pole throws
        # the cart further, but may also cancel a drift that is there.
        doubts = {(_sure_drag(model), 0.0, model.recoil)}
        doubts |= {(model.drag, times * model.friction, heavier) for times in (1.0, 2.0)}
        for drag, friction, recoil in doubts:
            coasting, now = model.even._replace(drag=drag, friction=friction, recoil=recoil), state
            steps = coasting.stable_steps(COAST_STEP)
            for _ in range(round(COAST_TIME / COAST_STEP) * steps):
                now = coasting.step(now, 0.0, COAST_STEP / steps)
                if abs(now[2]) > bound:
                    return False
        return True

    def _effort(self, model: CartPoleModel, state: State, left: float) -> float:
        """Take the centre's speed, and bring it to where the pole's swing fits on the track."""
        centre, speed = model.centre(state)
        free = max(self._bound - CLEARANCE * model.throw, 0.0) * 0.7
        way = max(-free, min(free, centre)) - centre
        deceleration = 0.5 * model.most_acceleration
        time = left - model.delay * self._period - 3.0 * RESPONSE_TIME
        most = min(math.sqrt(2.0 * deceleration * abs(way)), 8.0 * abs(way), deceleration * time)
        wanted = math.copysign(max(most, 0.0), way)
        acceleration = (wanted - speed) / max(RESPONSE_TIME, 1.5 * self._period)
        if model.ramp:
            return model.effort_for(state, acceleration)
        losses = state[3] * (model.drag + model.rubbing(state[3])) + model.spring * state[2]
        return model.effort_to_push(acceleration + losses, state[3])

    def _without_model(self, belief: Belief, doubt: float) -> float | None:
        if belief.hidden is not None:
            return _undoing(belief.drive.impulse / self._period)
        position, speed = belief.state[2:]
        harmless = DRIFT_SHARE * (self._track - abs(position)) / COAST_TIME
        # One slow reading may be the turning point of a push that is still on its way.
        idle = max(map(abs, belief.sent)) < 1.5 * UNKNOWN_DEADBAND
        if idle and abs(speed) + UNKNOWN_RECOIL * doubt < (harmless if doubt else 2.0 * harmless):
            return None
        if abs(speed) < harmless:
            return 0.0
        # A strong drive behind a long delay would otherwise be pumped up, not stopped.
        side = speed if abs(speed) * self._unknown_gain > 0.25 * UNKNOWN_DEADBAND else self._side
        growth = 0.5 if side * self._side < 0.0 else math.exp(self._period / REGAIN_TIME)
        self._scale, self._side = min(self._scale * growth, 1.0), side
        u = speed * self._unknown_gain + math.copysign(UNKNOWN_DEADBAND, speed)
        return -belief.direction * self._scale * u


def _sure_drag(model: CartPoleModel) -> float:
    """Return the drag that is left with no drive. A fit tells it poorly from `coasting`."""
    return max(0.5 * model.drag - DRAG_ERROR - 0.2 * model.coasting, 0.0)


def _outlasts_any_swing(model: CartPoleModel, state: State, track: float) -> bool:
    """Say whether drag would stop the cart in time, whatever momentum its pole may hide."""
    hidden = 2.0 * math.sqrt(model.gravity) * model.recoil  # at the bottom of a full swing
    drift = (hidden + abs(state[3])) / max(_sure_drag(model), 1.0 / COAST_TIME)
    return bool(model.ramp) or drift + model.throw < track - abs(state[2])


def _undoing(given: float) -> float | None:
    """Take back all that the commands have `given`, which needs no sensor and no model.

    Whatever the gain, the pole and the drag, no net impulse leaves a cart with no drift.
    """
    if abs(given) < USUAL_DEADBAND:
        return None
    return -math.copysign(min(abs(given) + USUAL_DEADBAND, UNDOING), given)

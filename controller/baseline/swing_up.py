"""Energy swing-up, after Åström and Furuta, for carts that drag limits in speed."""

import math

from ..model import CartPoleModel
from ..plant import State

T = dict(gain=6.0, speed=1.0, centre=2.0, track=12.0, excess=0.02, lead=0.05, room=3.0)


def swing_up_effort(model: CartPoleModel, state: State, room: float) -> float:
    """Return the effort that moves the pole's energy toward that of standing upright."""
    angle, rate, position, velocity = state
    natural = math.sqrt(model.gravity)
    momentum, energy = model.swing(math.cos(angle), rate, velocity)
    angle += T["lead"] * rate
    lever = math.sin(angle) * (math.cos(angle) - momentum * momentum)
    top_speed = T["speed"] * min(model.top_speed, T["room"] * room * natural / 6.0, natural * model.length)
    wanted = top_speed * math.tanh(T["gain"] * (T["excess"] - energy) * lever)
    wanted -= T["centre"] * position * natural / 6.0
    return model.effort_for(state, T["track"] * (wanted - velocity))

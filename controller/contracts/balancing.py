"""The constants of balancing, which `python -m gkadp.tools.tune holding` searches for."""

from typing import NamedTuple


class Balancing(NamedTuple):
    """One set for every rig."""

    # The grips that a worn rig is tried with
    good: float = 0.472  # of the tolerance; a larger error in a trial calls for another grip
    firmness: float = 5.91  # by which a firm grip divides the error that counts as large
    centring: float = 1.94  # the same for the position, lest it drift toward an end stop
    dither: float = 0.0745  # of the largest effort

    # The force that the model does not explain
    rejection_time: float = 0.0542  # s, beyond the delay, in which it is made up for
    largest_rejection: float = 0.264  # of the largest effort
    ringing: float = 0.171  # the same, as its change in 20 ms; there the state is half believed

    # The observer's corrections for a unit of error in 20 ms, speeds also per period
    angle_gain: float = 0.517
    rate_gain: float = 0.276
    position_gain: float = 0.719
    velocity_gain: float = 0.658

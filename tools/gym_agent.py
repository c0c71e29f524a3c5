"""Our learners on a Gymnasium environment whose spaces are boxes."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, overload

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from ..controller.contracts.errors import MALFORMED, InputError
from ..controller.contracts.learner import Policy
from ..controller.contracts.numbers import Array, Arrays
from ..controller.contracts.plant import PlantInfo
from ..controller.learners.gkadp.critic import Critic
from ..controller.learners.gkadp.seeker import Seeker
from ..controller.learners.gkadp.settings import GkAdpSettings
from ..controller.learners.paper.settings import PaperSettings
from ..controller.storage.policy_file import load_policy, save_policy
from .config.loading import config_from_table
from .gym_paper import PaperPolicy, train_paper
from .gym_spaces import Spaces, action_of
from .gym_training import Training

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Env = gymnasium.Env[Any, Any]

STEPS = 2000
HOLDS = 2  # in a plan; begun afresh at each step, a search finds no good long one
PASSES = 3  # of optimum seeking for one action
PAPER_KEYS = {"bounds", "greedy", *PaperSettings.model_fields}
# A policy file describes a plant. An environment has none, and this one fits no real plant.
NO_PLANT = PlantInfo(
    "a Gymnasium environment",
    1.0,
    ("observation",),
    mechanism="generic",
    bounds={"observation": (-1.0, 1.0)},
    goal={"observation": 0.0},
)


class GymPolicy:
    """Maps an observation to an action of the environment's own shape and type."""

    def __init__(self, arrays: Arrays) -> None:
        self._arrays, self._spaces = arrays, Spaces.from_arrays(arrays)
        self._critic = Critic.from_arrays(arrays)
        self._seeker = Seeker(self._spaces.actions.low.size, HOLDS)
        curve = arrays["gym.curve"].reshape(-1, 2)
        self.steps: Sequence[int] = curve[:, 0].astype(int).tolist()  # at which each episode ended
        self.returns: Sequence[float] = curve[:, 1].tolist()  # of each episode of the training

    def __call__(self, observation: ArrayLike) -> Array:
        """The action depends on this observation alone."""
        state = self._spaces.state(observation)
        self._seeker.forget()
        for _ in range(PASSES):
            efforts = self._seeker.seek(self._critic, state, 0.0)
        return action_of(efforts, self._spaces.actions)

    def plot(self, out: str | Path | None = None) -> "Figure":
        """Draw the learning curve; `out` saves it as SVG, PDF or PNG."""
        from .plots import plot_curve

        return plot_curve(self.steps, self.returns, "steps", "return of an episode", out)

    def save(self, path: str | Path) -> None:
        """Write a policy file, which holds numbers and no code."""
        save_policy(Policy("gkadp", NO_PLANT, self._arrays), path)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Undo `save`, or raise `InputError`."""
        policy = load_policy(path)
        if "gym.actions" not in policy.arrays:
            raise InputError(f"{path} is for the plant {policy.info.name}, not for an environment")
        try:
            return cls(policy.arrays)
        except MALFORMED as error:
            raise InputError(f"{path}: the policy is damaged ({error!s:.100})") from None


load = GymPolicy.load


@overload
def train(env: Env, *, learner: Literal["paper"], **settings: Any) -> PaperPolicy: ...
@overload
def train(env: Env, *, learner: Literal["gkadp"] = "gkadp", **settings: Any) -> GymPolicy: ...
def train(env: Env, *, learner: str = "gkadp", **settings: Any) -> GymPolicy | PaperPolicy:
    """Learn for `steps` steps from `seed`, and return a function from observation to action.

    The default learner learns the environment's dynamics, reward and termination. `cost`, a
    function of the next observation, flattened, replaces the negated reward. Other keywords are
    keys of `[gkadp]`. For those of `learner="paper"`, see `train_paper`.
    """
    if learner == "paper":
        return train_paper(env, **settings)
    if learner != "gkadp":
        raise InputError(f'learner should be "gkadp" or "paper", not {learner!r}')
    return _train_gkadp(env, **settings)


def _train_gkadp(
    env: Env,
    steps: int = STEPS,
    seed: int = 0,
    cost: Callable[[Array], float] | None = None,
    **settings: Any,
) -> GymPolicy:
    if foreign := sorted((set(settings) & PAPER_KEYS) - set(GkAdpSettings.model_fields)):
        raise InputError(f'{foreign[0]} is a key of the paper\'s learner: add learner="paper"')
    if not (isinstance(steps, int | float | np.integer) and math.isfinite(steps)):
        raise InputError(f"steps should be a number, not {steps!r}")
    gkadp = config_from_table({"gkadp": settings}).gkadp
    return GymPolicy(Training(env, gkadp, int(seed), cost).run(int(steps)))

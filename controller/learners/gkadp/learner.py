"""`--learner gkadp`: explore, learn a critic on the identified model, act through it, keep on."""

import math

import numpy as np

from ...contracts.dynamics import Balancer, Dynamics, Objective
from ...contracts.errors import PlantError
from ...contracts.learner import Job, Learner, Observation, Progress, Report, Task, Transition
from ...contracts.numbers import Array, Arrays
from ...contracts.study import Unmodelled, planned
from ...feedback.holding import Holding
from .courses import Course, OnKernelModel, OnKnownMechanism
from .critic import Critic, feature_rows
from .gate import Verdict
from .rounds import Round
from .settings import GkAdpSettings

# Near a limit of the rig, a coarse critic may pass just outside the regulator's reach each time.
# So the catch widens by its levels every few seconds of swinging, and then starts over.
EAGER_TIME, MOST_EAGER = 3.0, 3.0
LONGEST_FROZEN_SWING = 25.0  # s


class GkAdpLearner(Learner):
    """Acts by optimum seeking through the newest critic that its course admits."""

    name = "gkadp"
    uses_model = True

    def __init__(self, settings: GkAdpSettings | None = None) -> None:
        self._settings = settings or GkAdpSettings()

    def start(self, task: Task) -> None:
        self._task, self._mechanism = task, task.mechanism
        self._read = task.mechanism.read_objective
        self._critic = critic = Critic.from_arrays(task.policy, self._read) if task.policy else None
        self._course: Course
        if isinstance(task.mechanism, Unmodelled):
            notebook = task.mechanism.notebook(task.rng, critic.objective if critic else None)
            self._course = OnKernelModel(task, critic, notebook)
        else:
            self._course = OnKnownMechanism(task, critic)
        self._balancing: tuple[Dynamics, Balancer] | None = None
        self._loaded: tuple[Dynamics, Arrays] | None = None
        if critic and task.policy:
            self._loaded = critic.objective.dynamics, task.policy
        self._holding = Holding(task.mechanism)
        self._last: Arrays | None = None
        self._stage = self._course.approach if critic else self._course.stage
        self._unheld = 0.0  # s of swinging in all
        self._swinging = 0.0  # s since the plant was last held

    def known_model(self) -> Dynamics | None:
        return self._critic.objective.dynamics if self._critic else None

    def act(self, observation: Observation) -> float:
        """Return the command of least Q, or explore while there is no critic."""
        critic, course, state = self._critic, self._course, observation.ahead
        if critic is None:
            push, self._stage = course.explore(observation), course.stage
            return push
        objective, model = critic.objective, critic.objective.dynamics
        regulator = self._balancing[1] if self._balancing else objective.regulator
        levels = self._levels(objective)
        held = self._holding.command(model, regulator, observation, levels)
        course.follow(observation, holding=held is not None)
        if held is not None:
            self._stage, self._swinging = "holding", 0.0
            return held
        self._stage = course.approach
        self._swinging += self._task.info.period
        self._unheld += self._task.info.period
        overdue = self._swinging > LONGEST_FROZEN_SWING and math.isfinite(regulator.level(state))
        if self._loaded and self._task.frozen and overdue:
            raise PlantError(_misfit(self._loaded[0], model))
        if (u := course.probe(observation)) is not None:
            return u
        return model.command(course.seek(critic, self._holding.relative(state)))

    def _levels(self, objective: Objective) -> tuple[float, float]:
        catch, lose = objective.catch_levels
        eagerness = 1.0 if planned(objective) else max(self._unheld / EAGER_TIME % MOST_EAGER, 1.0)
        return catch * eagerness, lose * eagerness

    def learn(self, transition: Transition) -> None:
        self._course.learn(transition)

    def next_job(self) -> Job | None:
        """Ask for a round, if one is due."""
        due = self._course.next_round()
        if due is None:
            return None
        work = Round(
            self._settings,
            due.study,
            self._read,
            self._task.info.layout,
            int(self._task.rng.integers(2**31)),
            self._last,
            self.critic() if due.contested else None,
            self._mechanism.demands.slew,
        )
        return Job(work, max(round(due.seconds / self._task.info.period), 1))

    def adapt(self, model: Dynamics) -> None:
        """Look ahead through the newest model, and balance by its regulator, frozen or not."""
        if self._critic is not None and planned(self._critic.objective) is None:
            self._critic.follow(model)
            if self._loaded and (not self._balancing or model.differs_from(self._balancing[0])):
                self._balancing = model, self._mechanism.regulator(model)

    def install(self, result: Arrays) -> Report:
        """Put a round's critic to use, if its course admits it."""
        better, share, time, nearest = result["verdict"].tolist()
        self._last = result
        critic = Critic.from_arrays(result, self._read)
        objective, is_first = critic.objective, self._critic is None
        metrics = {"gate.share": share, "gate.time": time, **_figures(critic)}
        verdict = Verdict(share, time, nearest, result["visited"])
        if not self._course.admits(critic, verdict, bool(better)):
            return Report("", metrics)
        self._critic, self._balancing = critic, (objective.dynamics, objective.regulator)
        news = f"{'the first' if is_first else 'a new'} policy is in use"
        if planned(objective) is None:
            return Report(f"{news}: it reaches the goal in {time:.1f} s on the model", metrics)
        metrics |= {f"model.{name}": x for name, x in objective.dynamics.parameters().items()}
        return Report(news if is_first else "", metrics)

    @property
    def trained(self) -> bool:
        """Whether a critic has reached the goal."""
        return self._course.is_proven

    def progress(self) -> Progress:
        """Name the stage."""
        return Progress(self._stage)

    def policy(self) -> Arrays | None:
        """Return the critic in use, with the model that it looks ahead through."""
        return self._loaded[1] if self._loaded and self._task.frozen else self.critic()

    def critic(self) -> Arrays | None:
        return self._critic.arrays() if self._critic else None

    @staticmethod
    def read_critic(critic: Arrays, states: Array) -> tuple[Array, Array]:
        """Return the kernel value at each row of `states`, and the sample states."""
        rebuilt = Critic.from_arrays(critic)
        features = feature_rows(rebuilt.objective, states.T.astype(np.float32))
        return rebuilt.value(features), rebuilt.samples.T


def _figures(critic: Critic) -> dict[str, float]:
    objective = critic.objective
    starts = feature_rows(objective, objective.start_states(32, np.random.default_rng(0)))
    widths = zip(objective.feature_names, critic.kernel.widths.tolist(), strict=True)
    return {
        "value.start": float(critic.value(starts).mean()),
        "value.mean": float(critic.value(critic.centres).mean()),
        **{f"width.{name}": width for name, width in widths},
    }


def _misfit(learned: Dynamics, found: Dynamics) -> str:
    """Name the parameters in which a plant differs most from the one a policy was learned on."""
    then, now = learned.parameters(), found.parameters()
    named = [name for name in ("length", "gain", "drag", "recoil") if name in then and name in now]
    differences = [
        f"its {name} is {now[name]:.3g} and was {then[name]:.3g}"
        for name in named
        if abs(now[name] - then[name]) > 0.1 * abs(then[name])
    ]
    cause = "; ".join(differences) or "it differs from the one that the policy was learned on"
    return f"the frozen policy does not bring this plant to its goal: {cause}; run without --freeze"

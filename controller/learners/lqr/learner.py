"""`--learner lqr`: the default learner's exploration, model and estimator, used classically."""

from ...contracts.dynamics import Dynamics
from ...contracts.learner import Learner, Observation, Progress, Task
from ...contracts.numbers import Arrays
from ...feedback.pilot import Pilot


class LqrLearner(Learner):
    """Explores until the model is known, pumps the pole's energy, then balances it by LQR."""

    name = "lqr"
    uses_model = True

    def start(self, task: Task) -> None:
        self._loaded = task.policy if task.frozen else None
        self._pilot = Pilot(task.mechanism, task.rng, boxed=bool(task.box and task.info.can_reset))
        if task.policy:
            self._pilot.offer(task.mechanism.read_dynamics(task.policy), proven=True)
            self._pilot.redesign()

    def known_model(self) -> Dynamics | None:
        return self._pilot.model

    def adapt(self, model: Dynamics) -> None:
        """Follow this plant's model, frozen or not: a policy's may be another rig's."""
        self._pilot.offer(model)
        self._pilot.redesign()

    def act(self, observation: Observation) -> float:
        self._pilot.offer(observation.model)
        return self._pilot.act(observation)

    def next_job(self) -> None:
        self._pilot.redesign()

    @property
    def trained(self) -> bool:
        return self._pilot.model is not None

    def progress(self) -> Progress:
        return Progress(self._pilot.stage)

    def policy(self) -> Arrays | None:
        """Return the model, from which all else follows."""
        model = self._pilot.model
        return self._loaded or (None if model is None else model.arrays())

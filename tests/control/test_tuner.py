from gkadp.controller.mechanisms.cart.tuning import Tuning
from gkadp.tools import tune
from gkadp.tools.sweep.plan import Case


def test_the_constants_reach_the_run():
    case = Case({}, ("run.learner=lqr", "run.duration=10"), 3, True).config()
    constants = tune.flatten(Tuning())
    assert tune.unflatten(constants) == Tuning()
    feeble = constants | {"pump_speed": 0.01}
    assert (
        tune.cost_of(("lqr", feeble, case)) > tune.cost_of(("lqr", constants, case)) + tune.FAILURE
    )


def test_a_search_moves_only_the_learners_own_constants(monkeypatch):
    monkeypatch.setitem(tune.SETTINGS, "lqr", ("run.learner=lqr", "run.duration=2"))
    found = tune.tune("lqr", generations=1, rigs=1, workers=1)
    assert found.terms == Tuning().terms
    assert found != Tuning()

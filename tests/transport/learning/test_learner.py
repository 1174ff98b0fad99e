import copy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime

import pvcore
from pvcore import transport
from pvcore.transport import CostLearner
from pvcore.transport.learning.space import Space
from tests.transport.learning.operators import Operator
from tests.transport.learning.references import logistic_cvxpy

METHODS = ["logistic", "perturbed"]


def test_the_average_is_the_papers_sum_of_unit_normals():
    plans = Operator((3, 4), 0.3, 0).decisions(20)
    total = np.zeros((2, 3))
    for _, i, j in np.argwhere(plans == 0):
        # How cell (i, j) of the plan moves with the free cells.
        normal = np.outer(
            -np.ones(2) if i == 0 else np.eye(2)[i - 1], -np.ones(3) if j == 0 else np.eye(3)[j - 1]
        )
        total += normal / np.linalg.norm(normal)
    learnt = transport.reduce(CostLearner("average").fit(plans).cost_, [4] * 3, [3] * 4).cost
    np.testing.assert_allclose(learnt / np.linalg.norm(learnt), total / np.linalg.norm(total))


def test_logistic_finds_cvxpys_minimum(simd):
    plans = Operator((4, 5), 0.2, 0).decisions(30)
    reference = Operator((4, 5), 0, 0, logistic_cvxpy(plans, 0.5))
    assert reference.error(CostLearner("logistic", strength=0.5).fit(plans).cost_) < 1


@pytest.mark.parametrize("criteria", [None, np.random.default_rng(0).random((6, 3, 9, 2))])
def test_the_logistic_gradient_holds_for_forests_cycles_and_leftovers(simd, criteria):
    rng = np.random.default_rng(1)
    plans = rng.random((6, 3, 9)) * (
        rng.random((6, 3, 9)) < np.linspace(0.2, 0.9, 6)[:, None, None]
    )
    plans[:, 0, 0] = 0
    supply = plans.sum(axis=2) + np.array([0, 1, 0])
    learner = CostLearner("average").fit(plans, supply, criteria=criteria, forbidden=[(0, 0)])
    space = Space(learner.log_, learner.forbidden_)
    loss = space.core.logistic_loss(rng.random(6))
    assert loss.variables > space.core.parameters
    at = rng.normal(size=loss.variables)
    numeric = approx_fprime(at, lambda x: loss.evaluate(x, 1)[0], 1e-6)
    np.testing.assert_allclose(loss.evaluate(at, 1)[1], numeric, atol=1e-4)


@pytest.mark.parametrize("method", [*METHODS, "auto"])
def test_decides_nearly_as_well_as_the_true_costs(method):
    operator = Operator((4, 6), 0.05, 0)
    plans = operator.decisions(80)
    learner = CostLearner(method).fit(plans)
    assert operator.regret(learner.cost_) < 0.3
    assert learner.agreement_ == pytest.approx(learner.score(operator.decisions(100)), abs=0.04)
    assert learner.predict(plans[0].sum(axis=1), plans[0].sum(axis=0)).plan.sum() == pytest.approx(
        1
    )
    np.testing.assert_array_equal(CostLearner(method, n_jobs=3).fit(plans).cost_, learner.cost_)


def test_decisions_made_at_random_are_reported_as_unexplained():
    operator = Operator((4, 6), 100, 0)
    assert CostLearner().fit(operator.decisions(60)).agreement_ < 0.5


@pytest.mark.parametrize("method", METHODS)
def test_assignments_which_are_far_from_trees(method):
    rng = np.random.default_rng(0)
    cost = rng.uniform(1, 10, (8, 8))
    present = rng.random((2, 250, 8)).argsort(axis=2) < 4
    plans = transport.solve_many(cost, *present.astype(int)).plan
    assert CostLearner(method).fit(plans[:200]).score(plans[200:]) > 0.85


@pytest.mark.parametrize("method", METHODS)
def test_blends_of_plans_which_are_not_vertices(method):
    operator = Operator((4, 6), 0.1, 0)
    situations = operator.situations(80)
    blends = np.mean([operator.decide(*situations) for _ in range(3)], axis=0)
    assert operator.regret(CostLearner(method).fit(blends).cost_) < 0.5


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("transposed", [False, True])
def test_what_is_left_over_reveals_who_is_dear(method, transposed):
    operator = Operator((4, 6), 0, 0)
    operator.cost[2] += 20
    supplies, demands = operator.situations(150)
    cost, amounts = operator.cost, [1.3 * supplies, demands]
    if transposed:
        cost, amounts = cost.T, amounts[::-1]
    best = transport.solve_many(cost, *amounts)
    learner = CostLearner(method).fit(best.plan[:100], *(values[:100] for values in amounts))
    plans = transport.solve_many(learner.cost_, *amounts).plan
    assert (plans * cost)[100:].sum() < 1.003 * best.cost[100:].sum()


@pytest.mark.parametrize("method", [*METHODS, "average"])
def test_forbidden_and_undetermined_routes(method):
    operator = Operator((3, 4), 0, 0)
    cost = operator.cost
    cost[0, 1], cost[1, 0] = np.inf, -1000
    plans = transport.solve_many(
        cost, *(amounts + 1 / amounts.shape[1] for amounts in operator.situations(40))
    ).plan
    learner = CostLearner(method).fit(plans, forbidden=np.isinf(cost))
    assert np.argwhere(np.isinf(learner.cost_)).tolist() == [[0, 1]]
    sometimes = plans.any(axis=0) & ~plans.all(axis=0)
    np.testing.assert_array_equal(learner.undetermined_, ~sometimes & np.isfinite(cost))
    assert learner.undetermined_[1, 0]
    assert not learner.undetermined_.all()
    with pytest.raises(ValueError, match="row 1 to column 0, which is forbidden"):
        learner.fit(plans, forbidden=[(1, 0)])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("moving", [(), (60,)])
def test_weights_of_criteria_carry_over_to_another_size(method, moving):
    rng = np.random.default_rng(0)

    def criteria(*shape):
        distance = rng.uniform(0, 5000, shape)
        time = distance / 1000 + rng.random(shape)
        return {"distance": distance + 1e6, "time": time, "toll": rng.random(shape[-2:])}

    def cost(of):
        return 0.001 * of["distance"] + 3 * of["time"]

    seen, new = criteria(*moving, 5, 7), criteria(9, 4)
    plans = transport.solve_many(cost(seen), *Operator((5, 7), 0, 0).situations(60)).plan
    learner = CostLearner(method).fit(plans, criteria=seen)
    assert learner.weights_.index.tolist() == ["distance", "time", "toll"]
    assert learner.weights_["time"] > 0.9
    plan = learner.predict(np.ones(9), np.full(4, 2.25), criteria=dict(reversed(new.items()))).plan
    assert (plan * cost(new)).sum() - transport.solve(
        cost(new), np.ones(9), np.full(4, 2.25)
    ).cost < 0.2


def test_a_stream_learns_what_one_fit_does_and_forgetting_follows_a_change():
    before, after = Operator((3, 5), 0.05, 1), Operator((3, 5), 0.05, 2)
    plans = np.concatenate([before.decisions(60), after.decisions(60)])
    keeping, forgetting = (
        CostLearner("logistic", strength=0.1),
        CostLearner("logistic", forgetting=0.9),
    )
    for plan in plans:
        keeping.partial_fit(plan)
        forgetting.partial_fit(plan)
    at_once = Operator((3, 5), 0, 0, CostLearner("logistic", strength=0.1).fit(plans).cost_)
    assert at_once.error(keeping.cost_) < 10
    assert after.regret(forgetting.cost_) < 0.5 < after.regret(keeping.cost_)
    assert len(forgetting.log_) < 40


def test_a_refit_from_earlier_costs_reaches_the_same_minimum():
    plans = Operator((4, 6), 0.1, 3).decisions(100)
    at_once, stream = (CostLearner("logistic", strength=0.1) for _ in range(2))
    stream.fit(plans[:90]).partial_fit(plans[90:])
    np.testing.assert_allclose(stream.cost_, at_once.fit(plans).cost_, atol=0.005)


def test_the_average_counts_only_the_routes_that_a_decision_could_have_used():
    rng = np.random.default_rng(4)
    plans = rng.random((40, 3, 4)) * (rng.random((40, 3, 4)) < 0.4)
    plans = np.repeat(plans[plans.any(axis=(1, 2))], 2, axis=0)
    possible = plans.any(axis=2)[:, :, None] & plans.any(axis=1)[:, None]
    empty = (possible & (plans == 0)).sum(axis=0).astype(float)
    empty[0] /= np.sqrt(2)
    empty[:, 0] /= np.sqrt(3)
    assert Operator((3, 4), 0, 0, empty).error(CostLearner("average").fit(plans).cost_) < 1e-9


def long_table(plans):
    decision, row, column = np.nonzero(plans)
    ends = {"From": np.array(list("abcd"))[row], "To": np.array(list("uvwxyz"))[column]}
    return pd.DataFrame({"Decision": decision, **ends, "Amount": plans[decision, row, column]})


def test_labelled_forms_are_matched_by_label():
    operator = Operator((4, 6), 0.05, 0)
    supplies, demands = operator.situations(30)
    plans = operator.decide(1.2 * supplies, demands)
    rows, columns = list("abcd"), list("uvwxyz")
    supply = pd.DataFrame(1.2 * supplies, columns=rows)
    expected = CostLearner("logistic", strength=1).fit(plans, 1.2 * supplies).cost_
    frames = [
        pd.DataFrame(plan, rows, columns).sample(frac=1, random_state=k)
        for k, plan in enumerate(plans)
    ]
    table = long_table(plans).sample(frac=1, random_state=0)
    unused = (supply - plans.sum(axis=2)).rename_axis(index="Decision", columns="From").stack()
    for arguments in [
        (frames, supply[rows[::-1]]),
        (table, supply[::-1]),
        (pd.concat([table, unused.rename("Amount").reset_index()]),),
    ]:
        learner = CostLearner("logistic", strength=1).fit(*arguments)
        np.testing.assert_allclose(learner.cost_.loc[rows, columns], expected, atol=0.01)
    assert learner.predict(
        supply.iloc[0], dict(zip(columns, demands[0], strict=True))
    ).plan.shape == (4, 6)
    with pytest.raises(ValueError, match="names 'e'"):
        learner.partial_fit(table.replace({"From": {"a": "e"}}))


@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 2, 2), (3, 1, 4), (2, 4, 1)])
def test_logs_that_teach_next_to_nothing(shape):
    learner = CostLearner().fit(np.ones(shape))
    assert np.isfinite(learner.cost_).all()
    assert learner.undetermined_.all()


@pytest.mark.parametrize(
    ("settings", "arguments", "message"),
    [
        ({}, {"plans": [[[1, -1]]]}, "decision 0 has -1 on the route from row 0 to column 1"),
        ({}, {"plans": [[[1, 1]], [[np.nan, 1]]]}, "decision 1 has nan"),
        ({}, {"plans": np.zeros((2, 2, 2))}, "no decision that ships"),
        ({}, {"plans": []}, "decisions × rows × columns"),
        ({}, {"plans": [np.eye(2), np.eye(3)]}, "decisions × rows × columns"),
        ({}, {"plans": np.eye(2), "supply": [1, 0.5]}, "over its supply"),
        ({}, {"plans": np.eye(2), "criteria": {"time": np.eye(3)}}, "criteria do not fit"),
        ({}, {"plans": np.eye(2), "criteria": {"time": [[1, 2], [3, 4]]}}, "explain no choice"),
        ({}, {"plans": np.eye(2), "criteria": {"time": [[1, np.nan], [3, 4]]}}, "'time' is NaN"),
        ({"method": "best"}, {"plans": np.eye(2)}, "method"),
        ({"forgetting": 0.05}, {"plans": np.eye(2)}, "0.95 remembers"),
        ({"strength": 0}, {"plans": np.eye(2)}, "strength"),
    ],
)
def test_mistakes_are_named(settings, arguments, message):
    with pytest.raises(ValueError, match=message):
        CostLearner(**settings).fit(**arguments)


def test_predict_before_fit():
    with pytest.raises(ValueError, match="call fit"):
        CostLearner().predict([1], [1])


@pytest.mark.parametrize("method", ["average", "logistic"])
@pytest.mark.parametrize("moving", [False, True])
def test_the_work_on_a_stream_is_linear_in_its_length(method, moving, monkeypatch):
    """Counts the decisions that the core is given, and those that are copied."""
    work, build = [], Space.__init__
    monkeypatch.setattr(
        Space, "__init__", lambda s, log, *x: work.append(len(log)) or build(s, log, *x)
    )
    plans, rng = Operator((2, 3), 0.3, 0).decisions(1200), np.random.default_rng(0)
    criteria = (lambda *n: rng.random((*n, 2, 3, 2))) if moving else (lambda *n: None)
    learner = CostLearner(method, strength=1).fit(plans[:1000], criteria=criteria(1000))
    work.clear()
    for plan in plans[1000:]:
        before = learner.log_
        learner.partial_fit(plan, criteria=criteria())
        for name in ["amounts"] + ["criteria"] * moving:
            shared = np.may_share_memory(getattr(before, name), getattr(learner.log_, name))
            work.append(0 if shared else len(before))
    assert len(learner.log_) == 1200
    assert sum(work) < 200 * 200  # a pass over the log at each call would be 200 × 1,000


def test_the_average_follows_every_decision_of_a_stream(tmp_path):
    plans = Operator((3, 4), 0.3, 0).decisions(130)
    supply = plans.sum(axis=2) + (np.arange(130) == 110)[:, None]
    stream = CostLearner("average").fit(plans[:100], supply[:100])
    for count in range(101, 131):
        if count == 120:
            pvcore.save(stream, tmp_path / "stream.pvcore")
            stream = pvcore.load(tmp_path / "stream.pvcore")
        branch = copy.copy(stream)
        stream.partial_fit(plans[count - 1], supply[count - 1])
        branch.partial_fit(plans[0])  # must not write into the other's log
        at_once = CostLearner("average").fit(plans[:count], supply[:count])
        np.testing.assert_allclose(stream.cost_, at_once.cost_, atol=1e-12)
        np.testing.assert_array_equal(stream.log_.amounts, at_once.log_.amounts)


@pytest.mark.parametrize("name", ["CostLearner", "CostLearner-format-2"])
def test_a_learner_from_an_earlier_release_goes_on_learning(name):
    learner = pvcore.load(Path(__file__).parents[2] / "files" / "saved" / f"{name}.pvcore")
    seen, operator = len(learner.log_), Operator(learner.cost_.shape, 0.05, 7)
    before = operator.regret(learner.cost_)
    for plan in operator.decisions(5 * seen):
        learner.partial_fit(plan)
    assert len(learner.log_) == 6 * seen
    assert operator.regret(learner.cost_) < before / 4

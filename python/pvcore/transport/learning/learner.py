"""Learns the costs that an operator acts on, and decides as they would."""

from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pvcore._arrays import Floats
from pvcore._progress import Progress
from pvcore._threads import thread_count
from pvcore.transport.labels import Labels, on_amounts
from pvcore.transport.learning.log import DecisionLog
from pvcore.transport.learning.methods import STRENGTHS, Choice, Fitter
from pvcore.transport.learning.plans import log_of, read_plans, routes_to_self
from pvcore.transport.learning.routes import Criteria, read_criteria, read_forbidden
from pvcore.transport.learning.space import Space
from pvcore.transport.problem import Ties
from pvcore.transport.solution import Solution
from pvcore.transport.solver import solve

_FORGOTTEN = 0.02  # the weight at which a decision is dropped
# `partial_fit` refits, and chooses its method again, once new decisions have these shares of the
# weight. The work on a stream then stays proportional to its length.
_NEWS_TO_REFIT, _NEWS_TO_CHOOSE = 0.02, 0.4


class CostLearner:
    """Recovers route costs from observed plans, and decides as their maker would.

    Parameters
    ----------
    method
        "average", "logistic", "perturbed", or "auto" to choose on held-out decisions.
    strength
        How firmly a method is held back from fitting noise; "auto" chooses that too.
    forgetting
        A decision's weight is multiplied by this at each later one. 1 forgets nothing, and 0.95
        remembers about the last 20.
    random_state
        The seed of the folds and of the perturbations; None draws a new one at each fit.
    n_jobs
        Threads; by default every core. Results do not depend on it.

    Attributes
    ----------
    method_, strength_
        The ones in use.
    agreement_
        The share of held-out decisions' amounts that the learnt costs route alike, from 0 to 1.
    """

    coefficients_: Floats
    method_: str
    strength_: float
    agreement_: float
    log_: DecisionLog
    forbidden_: NDArray[np.bool_]
    pending_: tuple[int, int]  # decisions since the last fit, and since the last choice
    _normals: tuple[Floats, tuple[bool, bool]] | None = None  # their sum, and what was left over

    def __init__(
        self,
        method: str = "auto",
        *,
        strength: float | str = "auto",
        forgetting: float = 1.0,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.method = method
        self.strength = strength
        self.forgetting = forgetting
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __repr__(self) -> str:
        settings = f"strength={self.strength!r}, forgetting={self.forgetting!r}"
        return f"CostLearner({self.method!r}, {settings})"

    def fit(
        self,
        plans: Any,
        supply: Any = None,
        demand: Any = None,
        *,
        criteria: Any = None,
        forbidden: Any = None,
        progress: Progress = None,
    ) -> Self:
        """Learn the costs from past plans.

        Parameters
        ----------
        plans
            Amounts in any one unit: an array of decisions × rows × columns or a list of
            DataFrames, oldest first; or a long table with the columns decision (or date), from, to
            and amount, in any order.
        supply, demand
            What there was, in the plans' unit, for all decisions or for each. They are needed only
            if not all was shipped.
        criteria
            A dict of matrices such as time and distance, or a long table of them. Costs are then
            their weighted sum. A matrix may have a first axis of decisions.
        forbidden
            True for routes that were never open, or a list of (from, to) tuples. By default, a
            place's route to itself, if the same places send and take and none used it.
        progress
            Is called with the work done and the work in all.

        Returns
        -------
        CostLearner
            This one, fitted.
        """
        self._choices()
        given = None if criteria is None else read_criteria(criteria, Labels())
        read = read_plans(plans, supply, demand, given.labels if given else Labels())
        closed = read_forbidden(forbidden, read.labels, read.shape[1:])
        values = _values_of(given, read.shape)
        if forbidden is None:
            closed |= routes_to_self(read)
        closed |= np.isinf(values).any(axis=(0, 1))
        log = log_of(read, closed, values)
        if not len(log):
            raise ValueError("plans holds no decision that ships anything")
        self._learn(log, closed, len(log), progress)
        self.rows_, self.columns_ = read.labels
        self.criteria_names_ = given.names if given else None
        return self

    def partial_fit(
        self,
        plans: Any,
        supply: Any = None,
        demand: Any = None,
        *,
        criteria: Any = None,
        forbidden: Any = None,
    ) -> Self:
        """Learn from one more decision, or several. A stream takes time linear in its length.

        Parameters
        ----------
        plans, supply, demand
            As for `fit`, on the routes of the first fit, and later than the decisions so far.
        criteria
            As for `fit`. They stay as they were unless given.
        forbidden
            As for `fit`. It is fixed by the first call.

        Returns
        -------
        CostLearner
            This one, updated.
        """
        if not hasattr(self, "log_"):
            return self.fit(plans, supply, demand, criteria=criteria, forbidden=forbidden)
        if forbidden is not None and not np.array_equal(
            self.forbidden_ | read_forbidden(forbidden, self._labels, self.forbidden_.shape),
            self.forbidden_,
        ):
            raise ValueError(
                "the forbidden routes are fixed by the first fit; call fit to change them"
            )
        new = self._read_more(plans, supply, demand, criteria)
        if not len(new):
            return self
        self._choices()
        log = self.log_.followed_by(new)
        unfitted, unjudged = (count + len(new) for count in self.pending_)
        is_sum = self.method == "average" and self.forgetting == 1 and not log.criteria.size
        if is_sum and self._normals and self._share(unjudged, len(log)) < _NEWS_TO_CHOOSE:
            self._add_normals(new)
        elif is_sum or self._share(unfitted, len(log)) >= _NEWS_TO_REFIT:
            self._learn(log, self.forbidden_, unjudged, None)
            return self
        self.log_, self.pending_ = log, (unfitted, unjudged)
        return self

    def predict(
        self, supply: Any = None, demand: Any = None, *, criteria: Any = None, ties: Ties = "any"
    ) -> Solution:
        """The plan that the operator would choose.

        Parameters
        ----------
        supply, demand, ties
            As for `transport.solve`.
        criteria
            Those of other routes, of any number, if the learner was fitted on criteria.

        Returns
        -------
        Solution
            In the amounts' unit. Its cost is on the scale of `cost_`, and is not money.
        """
        cost = self.cost_ if criteria is None else self.cost_for(criteria)
        return solve(cost, supply, demand, ties=ties)

    def cost_for(self, criteria: Any) -> Any:
        """The costs of other routes, from their criteria and the learnt weights.

        Parameters
        ----------
        criteria
            A matrix for each fitted criterion, in the units that it had at `fit`.

        Returns
        -------
        numpy.ndarray or pandas.DataFrame
            Rows × columns, with `inf` where a criterion is.
        """
        given = self._matched(read_criteria(criteria, Labels()))
        if len(given.values) > 1:
            raise ValueError("criteria must be those of one problem: a matrix for each")
        closed = np.isinf(given.values[0]).any(axis=0)
        cost = np.tensordot(self.coefficients_, np.where(closed, 0, given.values[0]), 1)
        return given.labels.on_matrix(np.where(closed, np.inf, cost))

    def score(
        self, plans: Any, supply: Any = None, demand: Any = None, *, criteria: Any = None
    ) -> float:
        """How well the learnt costs explain other decisions.

        Parameters
        ----------
        plans, supply, demand, criteria
            As for `partial_fit`.

        Returns
        -------
        float
            The share of a decision's amounts that the learnt costs would route alike, from 0 to 1,
            averaged over the decisions.
        """
        log = self._read_more(plans, supply, demand, criteria)
        if not len(log):
            raise ValueError("plans holds no decision that ships anything")
        space = Space(log, self.forbidden_)
        everyone, threads = np.arange(len(log)), thread_count(self.n_jobs)
        shares = space.core.agreement(space.parameters(self.coefficients_), everyone, threads)
        return float(shares.mean())

    @property
    def cost_(self) -> Any:
        """Rows × columns, with `inf` where forbidden.

        It is known up to row and column offsets and a positive factor, so it is scaled to run from
        0 to 1, unless it comes from criteria.
        """
        self._require_fit()
        return self._labels.on_matrix(np.where(self.forbidden_, np.inf, self._finite_cost()))

    @property
    def weights_(self) -> Any:
        """Of one unit of each criterion, with sizes that add up to 1; None without criteria."""
        self._require_fit()
        if not self.log_.criteria.size:
            return None
        return on_amounts(self.coefficients_.copy(), self.criteria_names_)

    @property
    def undetermined_(self) -> Any:
        """Rows × columns: True for the routes that the log bounds on one side only."""
        self._require_fit()
        used, possible = self.log_.usage()
        one_sided = ((used == 0) | (used == possible)) & ~self.forbidden_
        return self._labels.on_matrix(one_sided & (self.log_.criteria.size == 0))

    @property
    def latest_amounts_(self) -> tuple[Any, Any]:
        """The supply and the demand of the latest decision, in the plans' unit."""
        self._require_fit()
        supply, demand = self.log_.latest_amounts()
        return on_amounts(supply, self.rows_), on_amounts(demand, self.columns_)

    @property
    def _labels(self) -> Labels:
        return Labels(self.rows_, self.columns_)

    def _require_fit(self) -> None:
        if not hasattr(self, "log_"):
            raise NotFittedError("this CostLearner has seen no decision yet; call fit first")

    def _finite_cost(self) -> Floats:
        if not self.log_.criteria.size:
            return self.coefficients_
        return np.tensordot(self.coefficients_, self.log_.criteria[-1], 1)

    def _choices(self) -> list[Choice]:
        if self.method not in ("auto", *STRENGTHS):
            raise ValueError(
                f"method must be 'auto' or one of {list(STRENGTHS)}, not {self.method!r}"
            )
        if not (isinstance(self.forgetting, Real) and 0.5 <= self.forgetting <= 1):
            raise ValueError(
                "forgetting is the weight that a decision keeps at each later one, from 0.5 to 1 "
                f"(0.95 remembers about 20), not {self.forgetting!r}"
            )
        methods = list(STRENGTHS) if self.method == "auto" else [self.method]
        if self.strength == "auto":
            return [Choice(name, strength) for name in methods for strength in STRENGTHS[name]]
        if isinstance(self.strength, str) or not 1e-6 <= self.strength <= 1e6:
            raise ValueError(f"strength must be 'auto' or from 1e-6 to 1e6, not {self.strength!r}")
        return [Choice(name, float(self.strength)) for name in methods]

    def _learn(
        self,
        log: DecisionLog,
        forbidden: NDArray[np.bool_],
        unjudged: int,
        progress: Progress,
    ) -> None:
        """The last `unjudged` decisions are new to the choice. A failure changes nothing."""
        weights = float(self.forgetting) ** np.arange(len(log))[::-1]
        weights = weights[weights >= _FORGOTTEN]
        log = log.latest(len(weights))
        space = Space(log, forbidden)
        fitter, earlier = self._fitter(space), None
        if self._share(unjudged, len(log)) >= _NEWS_TO_CHOOSE:
            (choice, agreement), unjudged = fitter.choose(self._choices(), weights, progress), 0
        else:
            choice, agreement = Choice(self.method_, self.strength_), self.agreement_
            earlier = self.coefficients_
        ((_, parameters),) = fitter.fit([choice], weights, earlier)
        self.coefficients_ = space.coefficients(parameters)
        (self.method_, self.strength_), self.agreement_ = choice, agreement
        self.log_, self.forbidden_, self.pending_ = log, forbidden, (0, unjudged)
        self._normals = (parameters, space.left_over) if choice.method == "average" else None

    def _add_normals(self, new: DecisionLog) -> None:
        """The average is a sum over decisions, so it can follow each at the cost of that one."""
        assert self._normals
        total, left_over = self._normals
        space = Space(new, self.forbidden_, left_over)
        ((_, more),) = self._fitter(space).fit([Choice("average", 1)], np.ones(len(new)))
        self._normals = total + more, space.left_over
        self.coefficients_ = space.coefficients(total + more)

    def _fitter(self, space: Space) -> Fitter:
        seed = int(np.random.default_rng(self.random_state).integers(2**63))
        return Fitter(space, seed, thread_count(self.n_jobs))

    def _share(self, latest: int, count: int) -> float:
        """Of the weight of `count` decisions, that of the `latest`."""
        kept = float(self.forgetting)
        return latest / count if kept == 1 else (1 - kept**latest) / (1 - kept**count)

    def _read_more(self, plans: Any, supply: Any, demand: Any, criteria: Any) -> DecisionLog:
        self._require_fit()
        read = read_plans(plans, supply, demand, self._labels)
        if read.shape[1:] != self.forbidden_.shape:
            raise ValueError(f"plans are {read.shape[1:]}, but were {self.forbidden_.shape} before")
        values = self.log_.criteria[-1:]
        if criteria is not None:
            values = _values_of(self._matched(read_criteria(criteria, self._labels)), read.shape)
            if (np.isinf(values) & ~self.forbidden_).any():
                raise ValueError("criteria forbid a route that was open; call fit to change that")
        return log_of(read, self.forbidden_, values)

    def _matched(self, given: Criteria) -> Criteria:
        """The criteria in their fitted order."""
        self._require_fit()
        names, count = self.criteria_names_, self.log_.criteria.shape[1]
        own = given.names
        if given.values.shape[1] != count or (names and own and set(own) != set(names)):
            raise ValueError(f"criteria must be those that were fitted: {names or count or 'none'}")
        order = [own.index(name) for name in names] if names and own else slice(None)
        return given._replace(values=given.values[:, order])

    def _check_state(self) -> None:
        self._choices()
        if not hasattr(self, "log_"):
            return
        Space(self.log_, self.forbidden_)
        fits = self._finite_cost().shape == self.forbidden_.shape == self.log_.criteria.shape[2:]
        if not (fits and np.isfinite(self.coefficients_).all()):
            raise ValueError("the learnt costs do not fit the routes")
        if (self.rows_ is None) != (self.columns_ is None):
            raise ValueError("the routes are labelled at one end only")
        solve(np.minimum(self.cost_, 1), *self.latest_amounts_)
        if self._labels and not (self.rows_.is_unique and self.columns_.is_unique):
            raise ValueError("the routes' labels repeat")


class NotFittedError(ValueError, AttributeError):
    pass


def _values_of(criteria: Criteria | None, shape: tuple[int, int, int]) -> Floats:
    if criteria is None:
        return np.zeros((1, 0, *shape[1:]))
    if criteria.values.shape[2:] != shape[1:] or len(criteria.values) not in (1, shape[0]):
        raise ValueError(f"criteria do not fit plans of shape {shape}: decisions × rows × columns")
    return criteria.values

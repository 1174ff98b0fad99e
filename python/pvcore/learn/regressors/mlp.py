"""The feed-forward network."""

from collections.abc import Sequence
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from pvcore._arrays import Floats
from pvcore._threads import thread_count
from pvcore.learn.distributions.distribution import Quantiles
from pvcore.learn.distributions.levels import check_levels
from pvcore.learn.learners.training import Trainer
from pvcore.learn.regressors.base import Regressor, Seed, draw_seed
from pvcore.learn.settings import check_choice, check_count
from pvcore.learn.tables.folds import MOST_JUDGED

_ADAM_DECAY = 0.02
# Below this, rows that Adam held out end by training too, which leaves its intervals a little wide.
_ROWS_TO_REJOIN = 5000
# By how much leaving a row out to first order understates errors, for each weight a row. Set on
# made-up tables of 200 to 2,000 rows.
_FLATTERY = 0.16


class MLPRegressor(Regressor):
    """A feed-forward network with a linear output. It scales inputs and target itself.

    Parameters
    ----------
    hidden_layer_sizes
        The number of units in each hidden layer.
    activation
        "tanh", "logistic" or "relu".
    solver
        "lm" (Levenberg–Marquardt, up to 5,000 weights) or "adam" (float32 mini-batches).
    max_iter
        The most epochs.
    batch_size, learning_rate
        For "adam". The rate falls to 0 over `max_iter` epochs.
    early_stopping
        Keep the weights that did best on held-out rows, and stop when they stay best.
    alpha
        Weight decay. With "auto", "lm" takes it from the data and "adam" uses 0.02.
    quantiles
        For "adam", rising levels to learn together on the pinball loss.
    random_state
        A seed, for a repeatable fit.
    n_jobs
        The number of threads; None for every core that the process may use.

    Attributes
    ----------
    n_iter_
        The epochs run.
    loss_curve_, validation_curve_
        The mean loss per epoch on the training and held-out rows, in the target's unit (squared,
        for squared error).
    """

    def __init__(
        self,
        hidden_layer_sizes: int | Sequence[int] = (10,),
        activation: str = "tanh",
        solver: str = "lm",
        max_iter: int = 1000,
        batch_size: int = 128,
        early_stopping: bool = True,
        *,
        alpha: float | str = "auto",
        learning_rate: float = 0.005,
        quantiles: Sequence[float] | Floats | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation
        self.solver = solver
        self.max_iter = max_iter
        self.batch_size = batch_size
        self.early_stopping = early_stopping
        self.alpha = alpha
        self.learning_rate = learning_rate
        self.quantiles = quantiles
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the network and its intervals.

        Parameters
        ----------
        X
            Rows × inputs: numbers, text, categories or booleans, with or without gaps.
        y
            One finite target a row.
        sample_weight
            One weight a row, not negative. A weight of 2 is the same as a repeated row.

        Returns
        -------
        The fitted model.
        """
        threads, seed = thread_count(self.n_jobs), draw_seed(self.random_state)
        rows = self._training_rows(X, y, sample_weight)
        weights = rows.hold_out(self._held_out_count(len(rows)), np.random.default_rng(seed))
        trainer = self.trainer()
        alone = self.solver == "lm" or len(rows) < _ROWS_TO_REJOIN
        training = trainer.train(rows, weights, seed, threads, alone=alone)
        self.networks_ = training.networks
        self.loss_curve_, self.validation_curve_ = training.losses[0], training.held_out_losses[0]
        self.n_iter_ = len(self.loss_curve_)

        honest, held_out = training.honest[0], int(np.sum(weights == 0))
        factor = 1.0
        if self._too_few_to_judge(len(rows), held_out):
            honest = trainer.out_of_fold(rows, seed, threads)
        elif self.solver == "lm":
            factor += _FLATTERY * min(self.networks_.weights.size / len(rows), 1)
        elif held_out:
            honest = trainer.with_companions(rows, honest, seed, threads)
        judged = np.flatnonzero(~np.isnan(honest[:, 0]))
        if self.quantiles is None:
            # A leave-one-out output leans away from its row's target, so is no fair covariate.
            covariates = self.networks_.predict(rows.X[judged], threads), rows.X[judged]
            self._calibrate(rows, judged, honest[judged, 0], *covariates, factor=factor)
        else:
            self._calibrate(rows, judged, Quantiles(self.quantiles, honest[judged]))
        return self

    def predict_quantiles(self, X: ArrayLike) -> Floats:
        """The quantiles as the network learnt them: sorted, but not calibrated.

        Parameters
        ----------
        X
            Rows × inputs, as for `predict`.

        Returns
        -------
        Rows × `quantiles`, in the target's unit.
        """
        inputs = self._query(X)
        if not len(self.networks_.levels):
            raise ValueError("this network was not fitted with `quantiles`")
        return self._within_bounds(self.networks_.outputs(self._cast(inputs), self.n_jobs))

    def _predict(self, inputs: Floats) -> Floats:
        return self.networks_.predict(self._cast(inputs), self.n_jobs)

    def _claim(self, inputs: Floats) -> tuple[Any, ...]:
        outputs = self.networks_.outputs(self._cast(inputs), self.n_jobs)
        if len(self.networks_.levels):
            return (Quantiles(self.networks_.levels, outputs),)
        return outputs, outputs, inputs

    def trainer(self) -> Trainer:
        """These settings, checked. It is how an ensemble trains all of its networks at once."""
        solver = check_choice(self.solver, "solver", ("lm", "adam"))
        alpha: Any = self.alpha
        if alpha == "auto":
            alpha = None if solver == "lm" else _ADAM_DECAY
        elif not (isinstance(alpha, Real) and 0 <= float(alpha) < np.inf):
            raise ValueError(f'alpha must be "auto" or a number of at least 0, not {alpha!r}')
        if not (isinstance(self.learning_rate, Real) and 0 < self.learning_rate <= 1):
            raise ValueError(f"learning_rate must lie in (0, 1], not {self.learning_rate!r}")
        levels = [] if self.quantiles is None else check_levels(self.quantiles, "quantiles")
        if self.quantiles is not None and (np.size(levels) < 2 or (np.diff(levels) <= 0).any()):
            raise ValueError("quantiles must be two or more rising levels")
        hidden = np.atleast_1d(np.asarray(self.hidden_layer_sizes, object))
        return Trainer(
            hidden=[check_count(size, "each of hidden_layer_sizes") for size in hidden],
            activation=check_choice(self.activation, "activation", ("tanh", "logistic", "relu")),
            solver=solver,
            max_iter=check_count(self.max_iter, "max_iter"),
            batch_size=check_count(self.batch_size, "batch_size"),
            early_stopping=bool(self.early_stopping),
            alpha=alpha,
            learning_rate=float(self.learning_rate),
            levels=np.array(levels),
        )

    def _held_out_count(self, rows: int) -> int:
        if self.solver == "lm" and (not self.early_stopping or rows < 50):
            return 0
        return min(rows * 3 // 20, MOST_JUDGED * 3 // 4)

    def _too_few_to_judge(self, rows: int, held_out: int) -> bool:
        if self.solver == "adam":
            return rows > 1 and held_out < 15
        # Leaving a row out is far from linear for a network that can nearly learn them by heart.
        return held_out == 0 and 1 < rows < 2 * self.networks_.weights.size

    def _cast(self, inputs: Floats) -> Floats:
        return inputs if self.solver == "adam" else inputs.astype(np.float64, copy=False)

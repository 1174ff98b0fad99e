"""The feed-forward network."""

from collections.abc import Sequence
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from pvcore._arrays import Floats
from pvcore._threads import thread_count
from pvcore.learn.distributions.calibration import MOST_ROWS, ErrorCalibration, LevelCalibration
from pvcore.learn.distributions.distribution import Distribution, Quantiles
from pvcore.learn.distributions.levels import check_levels
from pvcore.learn.learners.training import Trainer
from pvcore.learn.regressors.base import Regressor, Seed, draw_seed, match_rows
from pvcore.learn.settings import check_choice, check_count
from pvcore.learn.tables.rows import DistinctRows

_ADAM_DECAY = 0.02


class MLPRegressor(Regressor):
    """A feed-forward network with a linear output. It scales inputs and target itself.

    Parameters
    ----------
    hidden_layer_sizes : the number of units in each hidden layer.
    activation : "tanh", "logistic" or "relu".
    solver : "lm" (Levenberg–Marquardt, up to 5,000 weights) or "adam" (float32 mini-batches).
    max_iter : the most epochs.
    batch_size, learning_rate : for "adam". The rate falls to 0 over `max_iter` epochs.
    early_stopping : keep the weights that did best on held-out rows, and stop when they stay best.
    alpha : weight decay. With "auto", "lm" takes it from the data and "adam" uses 0.02.
    quantiles : for "adam", rising levels to learn together on the pinball loss.

    Attributes
    ----------
    n_iter_ : the epochs run.
    loss_curve_, validation_curve_ : the mean loss per epoch on the training and held-out rows,
        in the target's units (squared, for squared error).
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
        threads, seed = thread_count(self.n_jobs), draw_seed(self.random_state)
        sample_weight = match_rows(X, sample_weight, "sample_weight")
        rows = DistinctRows.of(*self._training_data(X, y), sample_weight, threads)
        weights = rows.hold_out(self._held_out_count(len(rows)), np.random.default_rng(seed))
        trainer = self.trainer()
        training = trainer.train(rows, weights, seed, threads, alone=True)
        self.networks_ = training.networks
        self.loss_curve_, self.validation_curve_ = training.losses[0], training.held_out_losses[0]
        self.n_iter_ = len(self.loss_curve_)

        honest, held_out = training.honest[0], int(np.sum(weights == 0))
        if self._too_few_to_judge(len(rows), held_out):
            honest = trainer.out_of_fold(rows, seed, threads)
        judged = np.flatnonzero(~np.isnan(honest[:, 0]))
        honest, inputs, actual = honest[judged], rows.X[judged], rows.y[judged]
        self.calibration_: ErrorCalibration | LevelCalibration
        if self.quantiles is None:
            # A leave-one-out output leans away from its row's target, so is no fair cue.
            prediction = self.networks_.predict(inputs, threads)
            self.calibration_ = ErrorCalibration.fit(actual - honest[:, 0], prediction, inputs)
        else:
            self.calibration_ = LevelCalibration.fit(Quantiles(self.quantiles, honest), actual)
        return self

    def predict(self, X: ArrayLike) -> Floats:
        inputs = self._inputs(X)
        return self.networks_.predict(inputs, self.n_jobs)

    def predict_quantiles(self, X: ArrayLike) -> Floats:
        """Rows × `quantiles`, as the network learnt them: sorted, but not calibrated."""
        inputs = self._inputs(X)
        if not len(self.networks_.levels):
            raise ValueError("this network was not fitted with `quantiles`")
        return self.networks_.outputs(inputs, self.n_jobs)

    def predict_distribution(self, X: ArrayLike) -> Distribution:
        """One distribution per row, calibrated on held-out and leave-one-out errors."""
        inputs = self._inputs(X)
        outputs = self.networks_.outputs(inputs, self.n_jobs)
        if isinstance(self.calibration_, LevelCalibration):
            return self.calibration_.distribution(Quantiles(self.networks_.levels, outputs))
        threads = thread_count(self.n_jobs)
        return self.calibration_.distribution(outputs, outputs, inputs, threads=threads)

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
        return min(rows * 3 // 20, MOST_ROWS // 2)

    def _too_few_to_judge(self, rows: int, held_out: int) -> bool:
        if self.solver == "adam":
            return rows > 1 and held_out < 15
        # Leaving a row out is far from linear for a network that can nearly learn them by heart.
        return held_out == 0 and 1 < rows < 2 * self.networks_.weights.size

    def _inputs(self, X: ArrayLike) -> Floats:
        inputs = self._query(X, core_checks_finite=True)
        return inputs if self.solver == "adam" else inputs.astype(np.float64, copy=False)

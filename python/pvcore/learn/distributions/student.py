"""Student's t, one per row."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from pvcore._arrays import Floats
from pvcore.learn.distributions.distribution import Distribution, stretched


class StudentT(Distribution):
    """Student's t with `df` degrees of freedom, and a centre and a scale for each row.

    Parameters
    ----------
    centre, scale
        In the target's unit: a number, or one per row.
    df
        The degrees of freedom, above 0.
    """

    def __init__(self, centre: ArrayLike, scale: ArrayLike, df: float) -> None:
        self.centre, self.scale = np.broadcast_arrays(
            np.array(centre, np.float64, ndmin=1), np.array(scale, np.float64)
        )
        self.df = df
        if self.centre.ndim != 1 or not np.isfinite([self.centre, self.scale]).all():
            raise ValueError("mean and std must be finite numbers, one per row")
        if (self.scale < 0).any() or not df > 0:
            raise ValueError(
                "std must not be negative, and the degrees of freedom must be positive"
            )

    @classmethod
    def from_summary(cls, mean: ArrayLike, std: ArrayLike, n: int) -> "StudentT":
        """Where one more value will fall, given a summary of some estimates.

        Parameters
        ----------
        mean, std
            Their mean and sample standard deviation: a number, or one per row.
        n
            How many estimates there were, at least 2.

        Returns
        -------
        A t with n − 1 degrees of freedom, centre `mean` and scale `std`·√(1 + 1/n).
        """
        if not n >= 2:
            raise ValueError(f"n must be at least 2 estimates, not {n}")
        return cls(mean, np.asarray(std, np.float64) * np.sqrt(1 + 1 / n), n - 1)

    @classmethod
    def from_estimates(cls, estimates: ArrayLike) -> "StudentT":
        """Where one more value will fall, given the estimates themselves.

        Parameters
        ----------
        estimates
            Rows × n, with n at least 2.

        Returns
        -------
        The same t as `from_summary`.
        """
        values = np.array(estimates, np.float64, ndmin=2)
        if values.ndim != 2 or values.shape[1] < 2 or not np.isfinite(values).all():
            raise ValueError("estimates must be rows × n finite numbers, with n at least 2")
        return cls.from_summary(values.mean(axis=1), values.std(axis=1, ddof=1), values.shape[1])

    def __len__(self) -> int:
        return len(self.centre)

    def mean(self) -> Floats:
        return self.centre.copy()

    def std(self) -> Floats:
        if self.df <= 2:
            return np.where(self.scale > 0, np.inf, 0.0)
        return self.scale * np.sqrt(self.df / (self.df - 2))

    def _value(self, scores: Floats) -> Floats:
        return stretched(scores, self.scale, self.centre)

    def _score(self, x: Floats, inclusive: bool) -> Floats:
        passed = x >= self.centre if inclusive else x > self.centre
        certain = np.where(passed, np.inf, -np.inf)  # where the scale is 0
        with np.errstate(over="ignore"):
            return np.divide(x - self.centre, self.scale, out=certain, where=self.scale > 0)

    def _draw(self, rng: np.random.Generator, n: int) -> Floats:
        return self._value(rng.standard_t(min(self.df, 1e30), (len(self), n)))

    def _level_of(self, scores: Floats) -> Floats:
        return special.stdtr(self.df, scores)

    def _score_of(self, levels: Floats) -> Floats:
        return special.stdtrit(self.df, levels)

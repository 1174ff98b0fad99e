"""Learners, and their blend from forward folds: each is predicted from all that came before it."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from pvcore._progress import Progress
from pvcore.learn.distributions.distribution import Quantiles
from pvcore.pv.forecast.levels import LEVELS
from pvcore.pv.model.inputs.features import Features
from pvcore.pv.model.learning.blend import Blend
from pvcore.pv.model.learning.learners import Learners
from pvcore.pv.model.learning.training import train_learners

FOLDS = 3
FIRST_FIT = 0.55  # of the days, which no fold holds out
MOST_HELD_OUT = 365  # days: each season once
FOLD_EFFORT = 1 / 3


class Fit(NamedTuple):
    learners: Learners
    blend: Blend
    scores: (
        np.ndarray
    )  # where each row fell in its forecast, as a normal score; NaN if not held out
    widths: np.ndarray  # of that forecast's 80 % interval


def fit_on_folds(
    rows: Features, output: np.ndarray, latitude: float, seed: int, threads: int, progress: Progress
) -> Fit:
    """From rows in order of time, and their output as shares of the DC capacity."""
    day = np.unique(rows.days, return_inverse=True)[1]
    cuts, folds = _fold_cuts(day), []
    for first, stop in pairwise(cuts):
        early = train_learners(rows[:first], output[:first], latitude, FOLD_EFFORT, seed, threads)
        folds.append(early.quantiles(rows[first:stop], threads))
        if progress:
            progress(len(folds), len(cuts))
    learners = train_learners(rows, output, latitude, 1.0, seed, threads)
    held, quantiles = slice(cuts[0], None), np.hstack(folds)
    blend = Blend.fit(quantiles, output[held], rows[held], day[-1] + 1)
    blended = blend.apply(quantiles, rows[held])
    scores, widths = np.full((2, len(output)), np.nan)
    scores[held] = ndtri(Quantiles(LEVELS, blended).prob_below(output[held]).clip(1e-3, 1 - 1e-3))
    lower, upper = blended[:, np.searchsorted(LEVELS, [0.1, 0.9])].T
    widths[held] = upper - lower + 1e-9
    if progress:
        progress(len(cuts), len(cuts))
    return Fit(learners, blend, scores, widths)


def _fold_cuts(day: np.ndarray) -> np.ndarray:
    """The first row of each forward fold, and the end. Folds hold whole days."""
    days = day[-1] + 1
    first = max(np.ceil(FIRST_FIT * days), days - MOST_HELD_OUT)
    return np.unique(np.searchsorted(day, np.linspace(first, days, FOLDS + 1).round()))

"""How a column of numbers is made fit to learn from: gaps, wild cells and skew."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg, special

from pvcore._arrays import Floats
from pvcore.learn.tables import scaling

# The constants were set on normal, uniform, lognormal and Student t columns of 200 rows or more.
_FEWEST_VALUES_FOR_WILD = 8
_WILD_LEAP = (5, 1000)  # times as far from the median as the next value in, by the tail's weight
_LONG_TAIL = 4  # the range, over that of the middle 80 %
_LOPSIDED = 2.5  # the reach of the middle 80 % on one side of the median, over the other's
_KNOT_SCORES = np.linspace(-4, 4, 41)
_ROWS_FOR_FLAG, _SHARE_FOR_FLAG = 10, 0.05  # either is enough to learn what a gap means
_ROWS_FOR_CHOICE = 4096
_EVIDENCE = 10  # the squared error, in variances, that a less safe form must save


@dataclass
class Numbers:
    """The form in which one column of numbers reaches a learner.

    A value beyond the `fences` is wild. It counts as missing if `wild_is_missing`, and otherwise
    as the nearer of the `edges`. A missing value becomes `fill`, and is marked in a further column
    if `flagged`. If there are `knots`, values then go along the broken line from those to `scores`.
    """

    fences: Floats
    edges: Floats
    wild_is_missing: bool
    fill: float
    flagged: bool
    knots: Floats
    scores: Floats

    @property
    def width(self) -> int:
        """The number of columns that it makes."""
        return 1 + self.flagged

    def encode(self, values: Floats) -> Floats:
        """Rows × `width`."""
        wild = (values < self.fences[0]) | (values > self.fences[1])
        missing = np.isnan(values) | (wild & self.wild_is_missing)
        values = np.where(missing, self.fill, np.where(wild, np.clip(values, *self.edges), values))
        if len(self.knots):
            values = np.interp(values, self.knots, self.scores)
        return np.column_stack([values, missing][: self.width])

    def _check_state(self) -> None:
        shapes = self.fences.shape, self.edges.shape, self.scores.shape
        values = [*self.edges, self.fill, *self.knots, *self.scores]
        if shapes != ((2,), (2,), (len(self.knots),)) or not np.isfinite(values).all():
            raise ValueError("the encoding of a column holds impossible values")


def fit_numbers(X: Floats, y: Floats, rescale: bool) -> list[Numbers]:
    """A form for each column, from rows in random order. Without `rescale` only gaps are filled."""
    if not rescale:
        return [_as_it_is(column, column[~np.isnan(column)]) for column in X.T]
    options = [_forms(np.ascontiguousarray(column)) for column in X.T]
    if all(len(forms) == 1 for forms in options):
        return [forms[0].numbers for forms in options]
    return _best_forms(options, X[:_ROWS_FOR_CHOICE], y[:_ROWS_FOR_CHOICE])


@dataclass
class _Form:
    numbers: Numbers
    handicap: float = 0
    degree: int = 2  # of the curve by which it is judged


def _as_it_is(column: Floats, kept: Floats) -> Numbers:
    gaps = len(column) - len(kept)
    flagged = gaps >= min(_ROWS_FOR_FLAG, _SHARE_FOR_FLAG * len(column)) and len(kept) > 0
    kept = kept if len(kept) else np.zeros(1)
    fill = np.partition(kept, len(kept) // 2)[len(kept) // 2]
    fences, edges = np.array([-np.inf, np.inf]), np.array([kept.min(), kept.max()])
    return Numbers(fences, edges, False, float(fill), bool(flagged), np.empty(0), np.empty(0))


def _forms(column: Floats) -> list[_Form]:
    """The forms worth trying, the safest first. A clean column has one, which changes nothing."""
    known = np.sort(column[~np.isnan(column)])
    distinct = np.unique(known)
    if len(distinct) < 2:
        return [_Form(_as_it_is(column, known))]
    fences = np.array([-_upper_fence(-distinct[::-1]), _upper_fence(distinct)])
    kept = known[(fences[0] <= known) & (known <= fences[1])]
    has_wild = len(kept) < len(known)
    plain = replace(_as_it_is(column, kept), fences=fences, wild_is_missing=has_wild)
    forms = [_Form(plain)]
    if _is_skewed(kept):
        knots, levels = _knots(kept)
        warped = [replace(plain, knots=knots, scores=s) for s in (special.ndtri(levels), levels)]
        forms = [*map(_Form, warped), _Form(plain, _EVIDENCE)]
    if has_wild:  # they are no mistakes if the target goes with them
        forms.append(_Form(_as_it_is(column, known), _EVIDENCE, degree=1))
    return forms


def _at(ordered: Floats, *shares: float) -> list[float]:
    return [float(ordered[round(share * (len(ordered) - 1))]) for share in shares]


@np.errstate(over="ignore", invalid="ignore")
def _upper_fence(distinct: Floats) -> float:
    """Beyond the first leap away from the median that is too long for the tail's own weight."""
    if len(distinct) < _FEWEST_VALUES_FOR_WILD:
        return float(distinct[-1] + _WILD_LEAP[0] * (distinct[-1] - distinct[0]))
    low, middle, inner, outer = _at(distinct, 0.1, 0.5, 0.7, 0.9)
    leap = np.clip(np.square(np.divide(outer - middle, inner - middle)), *_WILD_LEAP)
    reaches = np.maximum(distinct[distinct >= outer] - middle, (outer - low) / 2)
    last = np.argmax(np.append(reaches[1:] > leap * reaches[:-1], True))
    return float(middle + leap * reaches[last])


@np.errstate(over="ignore")
def _is_skewed(ordered: Floats) -> bool:
    distinct = np.unique(ordered)
    if len(distinct) < 3:
        return False
    if len(distinct) < _FEWEST_VALUES_FOR_WILD:
        steps = np.diff(distinct)
        return bool(steps.max() > _WILD_LEAP[0] * (steps.sum() - steps.max()))
    low, middle, high = _at(distinct, 0.1, 0.5, 0.9)
    shorter, longer = sorted([middle - low, high - middle])
    return longer > _LOPSIDED * shorter or distinct[-1] - distinct[0] > _LONG_TAIL * (high - low)


def _knots(ordered: Floats) -> tuple[Floats, Floats]:
    """Some of the values, ever closer in rank towards the ends, and the level of each."""
    knots = np.unique(_at(ordered, 0, *special.ndtr(_KNOT_SCORES), 1))
    ranks = np.searchsorted(ordered, knots) + np.searchsorted(ordered, knots, side="right")
    return knots, ranks / (2 * len(ordered))


def _best_forms(options: list[list[_Form]], X: Floats, y: Floats) -> list[Numbers]:
    """The forms in which an additive model of parabolas fits best, found a column at a time."""
    bases = [
        [_basis(form, column) for form in forms] for forms, column in zip(options, X.T, strict=True)
    ]
    rest = scaling.standardised(y[:, np.newaxis])[:, 0]
    fits, chosen = np.zeros(X.T.shape), [0] * len(options)
    for _ in range(3):
        for place, forms in enumerate(options):
            rest += fits[place]
            tried = [basis @ (rest @ basis) for basis in bases[place]]
            errors = np.array([np.mean((rest - fit) ** 2) for fit in tried])
            handicaps = np.array([form.handicap for form in forms])
            chosen[place] = int(np.argmin(errors * (1 + handicaps / len(y))))
            fits[place] = tried[chosen[place]]
            rest -= fits[place]
    return [forms[best].numbers for forms, best in zip(options, chosen, strict=True)]


def _basis(form: _Form, column: Floats) -> Floats:
    encoded = scaling.standardised(form.numbers.encode(column))
    return linalg.orth(
        np.column_stack([np.ones(len(column)), encoded, encoded[:, 0] ** form.degree]), 1e-9
    )

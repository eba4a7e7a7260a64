"""Fit the stack that reviews doubtful rows, where the tuning rows show that it pays.

It does not depend on costs or priors, so it is fitted once and stays with the rows.
"""

from typing import cast

import numpy as np
from numpy.typing import NDArray

from sortline.arrays import Floats, Ints
from sortline.routing.beliefs import Walk
from sortline.routing.expected_cost import ExpectedCostPoint
from sortline.routing.per_node import ALL
from sortline.routing.stack import LEAST_BELIEF, TAILS, Stack, describe, places
from sortline.routing.tree import Tree
from sortline.tuning.minimise import lbfgs
from sortline.tuning.rows import TuningRows
from sortline.tuning.thinning import class_mix, sample

_LANDMARKS = 64
_MOST_ROWS = 12_000
_MOST_FITTED = 3_000
_MOST_PRODUCTS = 100_000
"""Multiplications a row, beyond which a review would cost more than most trees."""
_ROWS_AN_OUTPUT = 20
_LARGEST = 1e150
_SPREADS = (3.0, 0.45, 1.25)
"""The prior standard deviation of a weight on the constant, a coordinate and a landmark."""
_TRUST_SPREAD = 0.2

Singles = NDArray[np.float32]


def stack_for(rows: TuningRows) -> Stack | None:
    kept = vars(rows)
    if "stack" not in kept:
        kept.setdefault(
            "stack", _fit(sample(rows, _MOST_ROWS), class_mix(rows)) if can_stack(rows) else None
        )
    return cast(Stack | None, kept["stack"])


def can_stack(rows: TuningRows) -> bool:
    """Rows that a node has seen would teach the stack a confidence that new rows do not bear out."""
    outputs = sum(node.outputs for node in rows.tree.nodes)
    enough = len(rows) >= _ROWS_AN_OUTPUT * outputs + _LANDMARKS
    return (
        enough
        and outputs > 1
        and products(rows.tree) <= _MOST_PRODUCTS
        and rows.provenance != "reused"
    )


def products(tree: Tree) -> int:
    """The multiplications that one review takes."""
    outputs = sum(node.outputs for node in tree.nodes)
    each_class = (outputs + 1) * (outputs + 2) // 2 + 2 * outputs + _LANDMARKS
    return len(tree.classes) * each_class + outputs * _LANDMARKS


def _fit(rows: TuningRows, mix: Floats) -> Stack | None:
    rng = np.random.default_rng(0)
    labels, every = rows.labels, np.arange(len(rows))
    walk = _score_everything(rows, mix)
    scaling = _scaling(walk.outputs)
    found = places(walk.outputs, every, scaling)
    forms, left_out = _class_forms(found, labels, len(mix))
    missed = 1 + 1e-6 - walk.beliefs[every, labels]
    landmarks = np.ascontiguousarray(found[_draw(missed, _LANDMARKS, rng)].T)
    # Picking rows by their soft outputs alone leaves the odds of their labels as they are.
    fitted = _draw(1 + 1e-6 - walk.beliefs.max(axis=1), _MOST_FITTED, rng)
    traits, densities = describe(found[fitted], forms, landmarks)
    densities[np.arange(len(fitted)), labels[fitted]] = left_out[fitted]
    seen = np.bincount(labels, minlength=len(mix)) > 0
    shared = np.array([np.log(walk.beliefs[fitted] + LEAST_BELIEF).T[seen], densities.T[seen]])
    spreads = np.repeat(_SPREADS, [1, 2 * found.shape[1], _LANDMARKS])
    model = _Multinomial(traits * spreads, shared, (np.cumsum(seen) - 1)[labels[fitted]])
    trust, own, learnt = model.fit()
    if not learnt:
        return None
    weights = np.zeros((len(mix), len(spreads)))
    weights[seen] = own * spreads
    # A sample that favours rare classes has taught the weights its own mix.
    weights[seen, 0] += (1 - trust[0]) * np.log(mix[seen] / class_mix(rows)[seen])
    return Stack(scaling, forms, landmarks, trust, weights)


def _score_everything(rows: TuningRows, mix: Floats) -> Walk:
    """The tree's beliefs under the mix of these rows, where `mix` is that of its calibration."""
    point = ExpectedCostPoint(
        costs=np.zeros((len(mix), len(mix))),
        priors=class_mix(rows),
        mix=mix,
        floors=np.full(len(rows.tree.nodes), ALL),
        cutoff=-1.0,
    )
    return cast(Walk, rows.route(point))


def _draw(chances: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Up to `count` distinct rows, by Efraimidis and Spirakis's weighted sampling."""
    return np.argsort(rng.exponential(size=len(chances)) / chances)[:count]


def _scaling(outputs: Floats) -> Floats:
    columns = np.clip(outputs.T, -_LARGEST, _LARGEST, order="C")
    centres = np.median(columns, axis=1)
    offsets = columns - centres[:, None]
    sizes = [size[size > 1 / _LARGEST] for size in np.abs(offsets)]
    knees = np.array([2 * np.median(size) if len(size) else 1.0 for size in sizes])
    bent = np.arcsinh(offsets / knees[:, None])
    spreads = np.maximum(bent.std(axis=1), 1e-6)
    lows, highs = columns.min(axis=1), columns.max(axis=1)
    return np.array([lows, highs, centres, knees, bent.mean(axis=1), spreads])


def _class_forms(found: Floats, labels: Ints, classes: int) -> tuple[Floats, Floats]:
    """Each class's quadratic form, and each row's log density as if its class had not seen it.

    A class borrows as many rows from the pooled covariance as a place has coordinates.
    """
    axes = found.shape[1]
    members = [np.flatnonzero(labels == label) for label in range(classes)]
    means = np.array([found[own].sum(axis=0) / max(len(own), 1) for own in members])
    residuals = found - means[labels]
    pooled = residuals.T @ residuals / len(found) + 1e-3 * np.eye(axes)
    upper = np.triu_indices(axes + 1)
    forms, left_out = np.empty((classes, len(upper[0]))), np.empty(len(found))
    for label, own in enumerate(members):
        spread, count = residuals[own], len(own) + axes
        precision = np.linalg.inv((spread.T @ spread + axes * pooled) / count)
        shift = np.column_stack([np.eye(axes), -means[label]])
        forms[label] = (shift.T @ precision @ shift * (2 - np.eye(axes + 1)))[upper]
        # Sherman and Morrison's formula takes a row out of the mean and the covariance.
        distances = ((spread @ precision) * spread).sum(axis=1)
        further, thinner = len(own) / max(len(own) - 1, 1), (count - 1) / count
        rest = np.maximum(1 - further * distances / count, 1e-3)
        distances *= further**2 * thinner / rest
        volume = np.log(rest) - axes * np.log(thinner)
        left_out[own] = -((axes + TAILS) * np.log1p(distances / TAILS) + volume) / 2
    return forms, left_out


class _Multinomial:
    """Logits (classes, rows) from two `shared` terms and each class's weights on the `traits`.

    Every weight has a standard normal prior, around the model that trusts the tree alone. The fit
    runs in single precision, along the traits' principal axes scaled by their curvature.
    """

    def __init__(self, traits: Floats, shared: Floats, labels: Ints) -> None:
        shared = shared - shared.max(axis=1, keepdims=True)
        self._picked = (labels, np.arange(len(labels)))
        self._tree = shared[0].astype(np.float32)
        self._shared = (_TRUST_SPREAD * shared).astype(np.float32).reshape(2, -1)
        single = traits.astype(np.float32)
        self._axes = np.linalg.eigh((single.T @ single).astype(np.float64))[1]
        self._traits = single @ self._axes.astype(np.float32)
        self._scales = np.ones(2 + len(self._tree) * traits.shape[1])
        self._scales = (1 + self._curvatures(np.zeros_like(self._scales))) ** -0.5

    def fit(self) -> tuple[Floats, Floats, bool]:
        """The trust, the weights, and whether they have learnt anything.

        Weights that mean nothing gain half their degrees of freedom in log-likelihood (Wilks). The
        fit must pass that by a standard deviation.
        """
        start = np.zeros_like(self._scales)
        found = lbfgs(self._misfit, start, steps=25, close=0.05)[0] * self._scales
        errors, misfit = self._shares(found)
        errors[self._picked] -= 1
        classes = len(errors)
        swings = (errors**2 @ self._traits**2).ravel()
        freedom = 2 + swings @ (1 / (1 + self._curvatures(found)[2:]))
        gain = self._shares(start)[1] - misfit
        trust = np.array([1.0, 0.0]) + _TRUST_SPREAD * found[:2]
        return (
            trust,
            found[2:].reshape(classes, -1) @ self._axes.T,
            gain > freedom / 2 + np.sqrt(freedom / 2),
        )

    def _shares(self, weights: Floats) -> tuple[Singles, float]:
        """The probabilities, and the labels' negative log-likelihood."""
        single = weights.astype(np.float32)
        logits = single[2:].reshape(len(self._tree), -1) @ self._traits.T
        logits += self._tree + (single[:2] @ self._shared).reshape(logits.shape)
        logits -= logits.max(axis=0)
        shares = np.exp(np.maximum(logits, -30))
        totals = shares.sum(axis=0)
        misfit = (np.log(totals) - logits[self._picked]).sum(dtype=np.float64)
        return shares / totals, float(misfit)

    def _misfit(self, scaled: Floats) -> tuple[float, Floats]:
        weights = scaled * self._scales
        errors, misfit = self._shares(weights)
        errors[self._picked] -= 1
        gradient = np.concatenate([self._shared @ errors.ravel(), (errors @ self._traits).ravel()])
        return misfit + float(weights @ weights) / 2, (gradient + weights) * self._scales

    def _curvatures(self, weights: Floats) -> Floats:
        shares = self._shares(weights)[0]
        shared = self._shared.reshape(2, *shares.shape)
        centred = shared - (shared * shares).sum(axis=1, keepdims=True)
        own = (shares * (1 - shares)) @ self._traits**2
        return np.concatenate([(centred**2 * shares).sum(axis=(1, 2)), own.ravel()], dtype=float)

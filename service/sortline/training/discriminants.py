"""Fitting the models with linear or quadratic boundaries: LDC, QDC, logistic and Gaussian."""

from typing import NamedTuple

import numpy as np
import scipy.linalg
from sklearn.linear_model import LogisticRegression

from sortline.arrays import Floats
from sortline.scoring.linear import Linear
from sortline.scoring.quadratic import Quadratic
from sortline.training.examples import ABSENT, Examples, run_starts

_LEAST_SHRINKAGE = 1e-9  # Keeps the covariance of constant or collinear columns invertible.


def fit_ldc(examples: Examples, *, shrinkage: float) -> Linear:
    """The covariance is (1 - shrinkage) * the pooled one + shrinkage * I."""
    present, values = examples.present, examples.values
    means = np.array([values[examples.labels == branch].mean(axis=0) for branch in present])
    within = values - means[np.searchsorted(present, examples.labels)]
    shrinkage = _enough(shrinkage, within)
    covariance = within.T @ within * ((1 - shrinkage) / len(examples))
    covariance[np.diag_indices_from(covariance)] += shrinkage
    weights = scipy.linalg.cho_solve(scipy.linalg.cho_factor(covariance), means.T).T
    log_priors = np.log(examples.counts[present] / len(examples))
    return _linear(examples, weights, log_priors - (weights * means).sum(axis=1) / 2)


def fit_logistic(examples: Examples, *, c: float) -> Linear:
    present = len(examples.present)
    weights, biases = np.zeros((present, examples.features)), np.zeros(present)
    if present > 1:
        fitted = LogisticRegression(C=c, max_iter=500).fit(examples.values, examples.labels)
        # With two classes scikit-learn gives the second's weights alone.
        weights[-len(fitted.coef_) :], biases[-len(fitted.coef_) :] = (
            fitted.coef_,
            fitted.intercept_,
        )
    return _linear(examples, weights, biases)


def _linear(examples: Examples, weights: Floats, biases: Floats) -> Linear:
    """From one row for each present branch. An absent one lies below their mean, so never wins."""
    table = np.column_stack([weights, biases])
    full = np.tile(table.mean(axis=0), (examples.branches, 1))
    full[:, -1] -= ABSENT
    full[examples.present] = table
    if examples.branches == 2:
        full = full[1:] - full[:1]
    return Linear(examples.scaling, full[:, :-1].copy(), full[:, -1].copy())


class _Density(NamedTuple):
    mean: Floats
    precision: float
    axes: Floats
    bias: float


def fit_quadratic(examples: Examples, *, shrinkage: float) -> Quadratic:
    """Each branch's covariance is (1 - shrinkage) * its own + shrinkage * I."""
    fitted = {
        branch: _density(examples.values[examples.labels == branch], shrinkage, len(examples))
        for branch in examples.present.tolist()
    }
    commonest = fitted[int(examples.counts.argmax())]
    absent = commonest._replace(bias=commonest.bias - ABSENT)
    densities = [fitted.get(branch, absent) for branch in range(examples.branches)]
    return Quadratic(
        examples.scaling,
        means=np.array([density.mean for density in densities]),
        precisions=np.array([density.precision for density in densities]),
        axes=np.ascontiguousarray(np.vstack([density.axes for density in densities])),
        starts=run_starts([len(density.axes) for density in densities]),
        biases=np.array([density.bias for density in densities]),
    )


def _density(values: Floats, shrinkage: float, all_rows: int) -> _Density:
    rows, features = values.shape
    mean = values.mean(axis=0)
    shrinkage = _enough(shrinkage, values)
    centred = (values - mean) * np.sqrt((1 - shrinkage) / rows)
    # The smaller of the two Gram matrices has the covariance's eigenvalues, far quicker than SVD.
    if rows < features:
        spreads, vectors = np.linalg.eigh(centred @ centred.T)
        stretched = vectors.T @ centred
    else:
        spreads, vectors = np.linalg.eigh(centred.T @ centred)
        stretched = (vectors * np.sqrt(np.maximum(spreads, 0))).T
    variances = np.maximum(spreads, 0) + shrinkage
    axes = stretched / np.sqrt(shrinkage * variances)[:, None]  # Woodbury's identity.
    log_determinant = np.log(variances).sum() + (features - len(variances)) * np.log(shrinkage)
    bias = np.log(rows / all_rows) - (log_determinant + features * np.log(2 * np.pi)) / 2
    return _Density(mean, 1 / shrinkage, axes, bias)


def _enough(shrinkage: float, values: Floats) -> float:
    """Rows too few to span the features would otherwise give a spike that no new row hits."""
    rows, features = values.shape
    return max(shrinkage, 1 / (rows + 1) if rows <= features else _LEAST_SHRINKAGE)

"""One scorer from a specification whose parameters are all known."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from joblib import Parallel, delayed
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from sortline.scoring.single import FittedScorer
from sortline.training.discriminants import fit_ldc, fit_logistic, fit_quadratic
from sortline.training.ensembles import fit_gradient_boosting, fit_random_forest
from sortline.training.examples import Examples
from sortline.training.instances import fit_knn, fit_parzen, fit_svm
from sortline.training.spec import Fitted, GradientBoosting, RandomForest

Item = TypeVar("Item")
Result = TypeVar("Result")

_FITTERS: dict[str, Callable[..., FittedScorer]] = {
    "ldc": fit_ldc,
    "qdc": fit_quadratic,
    "logistic": fit_logistic,
    "svm": fit_svm,
    "knn": fit_knn,
    "random_forest": fit_random_forest,
    "gradient_boosting": fit_gradient_boosting,
    "parzen": fit_parzen,
    "gaussian": fit_quadratic,
}
_WORTH_THREADS = 500  # Rows. Fits on fewer hold the GIL for most of their time.


def fit_scorer(spec: Fitted, examples: Examples, *, seed: int) -> FittedScorer:
    """The scorer has an output for every branch; one with no examples never wins."""
    options = spec.model_dump(exclude={"type", "scaling", "lost_targets"})
    if isinstance(spec, RandomForest | GradientBoosting):
        options["seed"] = seed
    return _FITTERS[spec.type](examples, **options)


def parameters_of(spec: Fitted) -> dict[str, Any]:
    """What a node reports that it was fitted with."""
    return spec.model_dump(exclude={"type", "lost_targets"})


def in_parallel(
    function: Callable[[Item], Result], items: Iterable[Item], *, rows: int
) -> list[Result]:
    """Map over threads, in order. `rows` is about how many rows each call works on."""
    if rows < _WORTH_THREADS:
        return [function(item) for item in items]
    return list(Parallel(n_jobs=-1, backend="threading")(map(delayed(function), items)))


@contextmanager
def steady_fits() -> Iterator[None]:
    """Hold BLAS to one thread, since its sums depend on how many it has.

    A solver that stops at its limit of steps is no news either: held-out rows judge the result.
    """
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        yield

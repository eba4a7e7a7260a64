"""A fitted scikit-learn classifier or pipeline as an ONNX file. This runs on the user's machine."""

import copy
import json
import warnings
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline

from sortline.arrays import Floats
from sortline.errors import InvalidInput
from sortline.scoring.onnx import Runner

_TOLERANCE = 1e-3  # As a share of the outputs' size.
_STRAY_ROWS = 0.005  # Rounding to float32 can move a row across a tree's threshold.


def to_onnx(estimator: Any, sample: Floats) -> bytes:
    """Convert, and refuse a result that does not match the original on `sample` (rows, features).

    The file names its classes. It takes float64 where the converter can, and float32 otherwise.
    """
    expected = _original_outputs(estimator, sample)
    faults = []
    for dtype in (np.float64, np.float32):
        try:
            data = _converted(_convertible(estimator), sample[:1].astype(dtype))
            gaps = np.abs(_onnx_outputs(data, sample, expected) - expected).max(axis=1)
        except ImportError as error:
            raise InvalidInput(
                "Converting needs an extra. Run `pip install 'sortline[onnx]'`."
            ) from error
        except Exception as error:  # The converters raise errors of many types.
            faults.append(f"{type(error).__name__}: {str(error)[:300]}")
            continue
        close = gaps <= _TOLERANCE * max(1.0, np.abs(expected).max())
        if close.mean() >= 1 - _STRAY_ROWS:
            return data
        faults.append(
            f"its outputs differ from the original's on {(~close).sum()} of {len(sample)} sample "
            f"rows, by up to {gaps.max():.3g}"
        )
    raise InvalidInput(
        f"{type(estimator).__name__} could not be converted to ONNX: {faults[-1]}. Compute its "
        "outputs on the line and use a `scores` node, or train a built-in type."
    )


def _original_outputs(estimator: Any, sample: Floats) -> Floats:
    methods = [name for name in ("predict_proba", "decision_function") if hasattr(estimator, name)]
    if not methods or len(sample) == 0:
        raise InvalidInput(
            "Give a fitted classifier that has `predict_proba` or `decision_function`, and at "
            f"least one sample row; this is a {type(estimator).__name__} with {len(sample)} rows."
        )
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "X does not have valid feature names")
            outputs = getattr(estimator, methods[0])(sample)
        return np.asarray(outputs, dtype=np.float64).reshape(len(sample), -1)
    except (ValueError, TypeError) as error:
        raise InvalidInput(
            f"The estimator cannot score the sample rows: {error} Give the columns that it was "
            "fitted on, in their order."
        ) from error


def _onnx_outputs(data: bytes, sample: Floats, expected: Floats) -> Floats:
    """A margin between two classes comes out as two columns, of which it is the second."""
    outputs = Runner(data).run(sample)
    return outputs[:, -1:] if expected.shape[1] == 1 else outputs


def _convertible(estimator: Any) -> Any:
    """skl2onnx gets two-class LDA wrong, so hand it the logistic model with the same weights."""
    if isinstance(estimator, Pipeline):
        *steps, (name, last) = estimator.steps
        twin = copy.copy(estimator)
        twin.steps = [*steps, (name, _convertible(last))]
        return twin
    if isinstance(estimator, LinearDiscriminantAnalysis):
        twin = LogisticRegression()
        for name in ("coef_", "intercept_", "classes_", "n_features_in_"):
            setattr(twin, name, getattr(estimator, name))
        return twin
    return estimator


def _converted(estimator: Any, row: Floats) -> bytes:
    import skl2onnx

    classifies = hasattr(estimator, "classes_")
    options = {"zipmap": False} if classifies and hasattr(estimator, "predict_proba") else None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # The graph's name is random unless it is given, and uploads are compared by content.
        model = skl2onnx.to_onnx(estimator, row, name="sortline", options=options)
    if classifies:
        names = json.dumps([str(name) for name in estimator.classes_])
        model.metadata_props.add(key="classes", value=names)
    return bytes(model.SerializeToString())

"""Labelled rows."""

from collections.abc import Sequence

import msgspec
import numpy as np

from sortline.arrays import Floats, Ints, require, require_floats, require_indices
from sortline.columns import find_columns
from sortline.errors import InvalidInput, suggest


class Dataset(msgspec.Struct, frozen=True, eq=False):
    """`values` is (rows, features), `labels` indexes `classes`, and `mass` weighs each row."""

    features: tuple[str, ...]
    classes: tuple[str, ...]
    values: Floats
    labels: Ints
    mass: Floats | None = None

    def __post_init__(self) -> None:
        require_floats(self.values, None, len(self.features))
        require_indices(self.labels, len(self.values), below=len(self.classes))
        if self.mass is not None:
            require_floats(self.mass, len(self.values))
            require((self.mass > 0).all(), "positive row weights")

    def __len__(self) -> int:
        return len(self.labels)

    def class_counts(self) -> dict[str, int]:
        counts = np.bincount(self.labels, minlength=len(self.classes))
        return dict(zip(self.classes, counts.tolist(), strict=True))

    def take(self, rows: Ints) -> "Dataset":
        mass = None if self.mass is None else self.mass[rows]
        return Dataset(self.features, self.classes, self.values[rows], self.labels[rows], mass)

    def aligned(self, features: Sequence[str], classes: Sequence[str]) -> "Dataset":
        """The same rows with a model's columns, in its order, and labels that index its classes."""
        columns = find_columns(features, self.features)
        for name, column in zip(features, columns, strict=True):
            if column is None:
                raise InvalidInput(
                    f"The data set has no column {name!r}, which the model needs. Add or rename "
                    f"it. {suggest(name, self.features)}"
                )
        indices = {name: index for index, name in enumerate(classes)}
        for name, count in self.class_counts().items():
            if count and name not in indices:
                raise InvalidInput(
                    f"The data set has rows of class {name!r}, which the model does not know. "
                    f"Relabel or remove them. {suggest(name, classes)}"
                )
        relabel = np.array([indices.get(name, 0) for name in self.classes], dtype=np.int64)
        values = self.values.take(np.array(columns, dtype=np.int64), axis=1)
        return Dataset(tuple(features), tuple(classes), values, relabel[self.labels], self.mass)

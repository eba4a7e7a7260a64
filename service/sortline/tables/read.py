"""A file of labelled rows as a data set."""

import csv
import io
from typing import NamedTuple

import numpy as np

from sortline.columns import find_column
from sortline.dataset import Dataset
from sortline.errors import InvalidInput, suggest
from sortline.tables.options import Bounds, ReadOptions


class Loaded(NamedTuple):
    dataset: Dataset
    notes: list[str]


def read_dataset(
    data: bytes, options: ReadOptions = ReadOptions(), bounds: Bounds = Bounds()
) -> Loaded:
    try:
        header, *rows = filter(None, csv.reader(io.StringIO(data.decode("utf-8-sig"))))

        def at(name: str) -> int:
            if (found := find_column(name, header)) is None:
                raise InvalidInput(f"The file has no column {name!r}. {suggest(name, header)}")
            return found

        label = at(options.label)
        weight = at(options.weight) if options.weight else None
        skip = {label, weight, *map(at, options.ignore)}
        kept = [index for index in range(len(header)) if index not in skip]
        values = np.array([[float(row[index]) for index in kept] for row in rows])
        classes, labels = np.unique([row[label] for row in rows], return_inverse=True)
        mass = None if weight is None else np.array([float(row[weight]) for row in rows])
    except (ValueError, IndexError, csv.Error) as error:
        raise InvalidInput(f"The file cannot be read as CSV: {error}") from error
    features = tuple(header[index].strip() for index in kept)
    return Loaded(Dataset(features, tuple(classes.tolist()), values, labels, mass), [])

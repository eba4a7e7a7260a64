"""Generated data sets and models, sent over HTTP as a user would."""

import csv
import io

import numpy as np

from tests.servers import ok


def as_csv(columns, values, labels):
    text = io.StringIO()
    rows = ([*row, label] for row, label in zip(np.asarray(values).tolist(), labels, strict=True))
    csv.writer(text).writerows([[*columns, "label"], *rows])
    return text.getvalue().encode()


def blobs(classes, *, per_class=40, features=4, seed=0, spread=2.0):
    """Column names, values and labels of overlapping classes, sorted by class."""
    centres = np.random.default_rng(0).normal(scale=spread, size=(len(classes), features))
    noise = np.random.default_rng([1, seed]).normal(size=(len(classes) * per_class, features))
    columns = [f"x{at}" for at in range(features)]
    return (
        columns,
        centres.repeat(per_class, axis=0) + noise,
        np.repeat(classes, per_class).tolist(),
    )


def upload(http, name, table, **options):
    return ok(http.put(f"/v1/datasets/{name}", content=as_csv(*table), params=options), 201)


def split(name, branches, kind="ldc", **more):
    return {"name": name, "classifier": {"type": kind}, "branches": branches, **more}


def supplied(name, column, branches):
    return split(name, branches) | {"classifier": {"type": "scores", "columns": [column]}}


def try_to_train(http, name, **request):
    return http.post(f"/v1/models/{name}/versions?wait=true", json={"dataset": name} | request)


def train(http, name, **request):
    return ok(try_to_train(http, name, **request), 201)


def tune(http, path, **request):
    return ok(http.post(f"{path}/operating-points", json=request), 201)


def predict(http, path, rows, **request):
    return ok(http.post(f"{path}/predict", json={"rows": np.asarray(rows).tolist()} | request))


def confusion_of(labels, decisions, classes):
    pairs = list(zip(labels, decisions, strict=True))
    return {
        "classes": classes,
        "counts": [[pairs.count((true, sent)) for sent in classes] for true in classes],
        "rejected": [pairs.count((true, None)) for true in classes],
    }

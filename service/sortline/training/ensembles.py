"""Fitting random forests and gradient boosting, and exporting their trees as arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier

from sortline.arrays import Floats
from sortline.scoring.forest import Forest
from sortline.training.examples import ABSENT, Examples, run_starts


def fit_random_forest(examples: Examples, *, trees: int, min_leaf: int, seed: int) -> Forest:
    forest = RandomForestClassifier(trees, min_samples_leaf=min_leaf, random_state=seed)
    grown = [tree.tree_ for tree in forest.fit(examples.values, examples.labels).estimators_]
    spread = np.eye(examples.branches)[examples.present] / trees
    leaves = [tree.value[tree.children_left < 0, 0] @ spread for tree in grown]
    # Half a tree's vote, shared out, keeps the log of a branch without votes finite.
    biases = np.full(examples.branches, 0.5 / trees / examples.branches)
    return _export(examples, grown, leaves, biases, proportional=True)


def fit_gradient_boosting(
    examples: Examples, *, rounds: int, depth: int, learning_rate: float, seed: int
) -> Forest:
    present = examples.present
    biases = np.where(examples.counts > 0, 0.0, -ABSENT)
    if len(present) == 1:
        return _export(examples, [], [], biases, proportional=False)
    boosted = GradientBoostingClassifier(
        n_estimators=rounds,
        max_depth=depth,
        learning_rate=learning_rate,
        max_features="sqrt",
        min_samples_leaf=min(10, max(1, len(examples) // 50)),
        init="zero",
        random_state=seed,
    ).fit(examples.values, examples.labels)
    # A round has a tree for each class, or with two classes one for the second.
    spread = np.eye(examples.branches)[present[-boosted.estimators_.shape[1] :]] * learning_rate
    grown = [tree.tree_ for tree in boosted.estimators_.flat]
    leaves = [
        tree.value[tree.children_left < 0, 0] * spread[at % len(spread)]
        for at, tree in enumerate(grown)
    ]
    return _export(examples, grown, leaves, biases, proportional=False)


def _export(
    examples: Examples,
    trees: Sequence[Any],
    leaves: Sequence[Floats],
    biases: Floats,
    *,
    proportional: bool,
) -> Forest:
    """Join scikit-learn's `tree_` objects, given each one's leaf values in its node order."""
    none = np.zeros(0, np.int64)
    empty = Forest(
        examples.scaling,
        roots=none,
        features=none,
        thresholds=np.zeros(0),
        children=none.reshape(0, 2),
        leaves=np.zeros((0, examples.branches)),
        biases=biases,
        proportional=proportional,
    )
    if not trees:
        return empty
    sizes = [tree.node_count for tree in trees]
    firsts = run_starts(sizes)[:-1]
    children = np.vstack([np.column_stack([t.children_left, t.children_right]) for t in trees])
    splits = children[:, 0] >= 0
    # Most of a forest's leaves are pure, so few are distinct.
    distinct, which = np.unique(np.vstack(leaves), axis=0, return_inverse=True)
    places = np.cumsum(splits) - 1
    places[~splits] = ~which
    return replace(
        empty,
        roots=places[firsts],
        features=np.concatenate([tree.feature for tree in trees])[splits].astype(np.int64),
        thresholds=np.concatenate([tree.threshold for tree in trees])[splits],
        children=places[(children + np.repeat(firsts, sizes)[:, None])[splits]],
        leaves=distinct,
    )

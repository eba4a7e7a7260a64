"""Small trees and simulated tuning rows, for tests that need no training."""

import numpy as np

from sortline.routing.calibration import Calibration
from sortline.routing.tree import Node, Tree
from sortline.tuning.rows import TuningRows


def node(name, branches, *, role="classifier", features=(0,), tvf=None, fallback=None):
    return Node(
        name=name,
        role=role,
        type="scores",
        features=tuple(features),
        branches=tuple(branches),
        fallback=fallback,
        tvf=tvf or len(features),
        calibration=Calibration.plain(len(branches)),
    )


def fruit_tree():
    """The hierarchy paper's Figure 1, each node on a column of its own."""
    nodes = (
        node("fruit", (3, ~1), role="detector", features=(0,)),
        node("shape", (1, ~2), features=(1,)),
        node("colour", (0, 2), features=(2,)),
    )
    return Tree(("a", "b", "c"), ("apple", "banana", "lemon", "outlier"), nodes)


def cascade_tree(classes=3, *, first_tvf=4, second_tvf=40):
    nodes = (
        node("first", range(classes), role="step", tvf=first_tvf, fallback=1),
        node("second", range(classes), role="step", tvf=second_tvf),
    )
    return Tree(("x",), tuple(f"c{at}" for at in range(classes)), nodes)


def random_tree(rng, classes, *, widest=2):
    nodes = []

    def grow(members):
        if len(members) == 1:
            return int(members[0])
        index = len(nodes)
        nodes.append(None)
        ways = rng.integers(2, min(widest, len(members)) + 1)
        cuts = np.sort(rng.choice(np.arange(1, len(members)), ways - 1, replace=False))
        branches = [grow(part) for part in np.split(members, cuts)]
        nodes[index] = node(f"n{index}", branches, tvf=int(rng.integers(1, 5)))
        return ~index

    grow(rng.permutation(classes))
    return Tree(("x",), tuple(f"c{at}" for at in range(classes)), tuple(nodes))


def simulated_rows(tree, count, rng, *, separation=2.0, decimals=None):
    """Noisy soft outputs that favour each row's right branch. Few `decimals` make ties."""
    labels = rng.integers(len(tree.classes), size=count)
    soft = []
    for index, each in enumerate(tree.nodes):
        right = tree.right_branch[index, labels][:, None] == np.arange(len(each.branches))
        scores = separation * right + rng.normal(size=right.shape)
        scores = scores[:, 1:] - scores[:, :1] if each.two_way else scores
        soft.append(scores if decimals is None else scores.round(decimals))
    return TuningRows(tree, labels, tuple(soft), "held_out")

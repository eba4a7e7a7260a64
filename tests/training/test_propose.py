"""A class tree from the data alone."""

import subprocess
import sys

import numpy as np

from sortline.training.propose import propose_tree
from sortline.training.spec import ModelSpec, leaves_under, nodes_under
from sortline.training.train import train
from tests.training.samples import table


def test_a_proposed_tree_pairs_the_classes_that_look_alike():
    rng = np.random.default_rng(0)
    labels = np.arange(200) % 4
    # The large unit belongs to a feature that tells nothing.
    values = np.c_[np.array([0, 9, 1, 10])[labels] + rng.normal(size=200), rng.normal(0, 1e6, 200)]
    dataset = table(values, labels)
    root = propose_tree(dataset)
    assert sorted(sorted(leaves_under(way)) for way in root.branches) == [["0", "2"], ["1", "3"]]
    assert len(train(ModelSpec(hierarchy=root), dataset).model.tree.nodes) == 3


def test_a_proposed_tree_stays_small_for_many_classes():
    dataset = table(np.random.default_rng(0).normal(size=(900, 3)), np.arange(900) % 300)
    root = propose_tree(dataset)
    assert sorted(leaves_under(root)) == sorted(dataset.classes)
    assert len(list(nodes_under(root))) <= 7


def test_what_the_server_imports_leaves_scikit_learn_out():
    code = """
import sys, numpy
from sortline.training import checks, demo, propose
import sortline.scoring.kinds
propose.propose_tree(demo.fruit(numpy.random.default_rng(0), 5))
sys.exit(any(name in sys.modules for name in ("sklearn", "scipy.stats", "onnxruntime")))
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0

"""Training hierarchies: the tree that comes out, and where its tuning rows come from."""

import json
import re
import subprocess
import sys
from pathlib import Path

import msgspec
import numpy as np
import pytest
from scipy.stats import spearmanr

from sortline.dataset import Dataset
from sortline.errors import InvalidInput
from sortline.folds import deal, hold_out, row_groups, thin
from sortline.packing import pack, unpack
from sortline.routing.model import Model
from sortline.training.choosing import choose_parameters, grids
from sortline.training.demo import FRUIT_SPEC, demo_models, fruit
from sortline.training.examples import Examples
from sortline.training.propose import propose_tree
from sortline.training.refresh import refresh
from sortline.training.spec import Knn, ModelSpec, Parzen, Svm, leaves_under, nodes_under
from sortline.training.train import train

QUICK = {"random_forest": {"trees": 3}, "gradient_boosting": {"rounds": 2}}
TYPES = ["ldc", "qdc", "logistic", "svm", "knn", *QUICK]


def some_fruit(seed=0, per_class=60):
    return fruit(np.random.default_rng(seed), per_class)


def table(values, labels):
    values = np.ascontiguousarray(values, dtype=float)
    classes, labels = np.unique(labels, return_inverse=True)
    features = tuple(f"x{at}" for at in range(values.shape[1]))
    return Dataset(features, tuple(map(str, classes)), values, labels)


def joined(*parts):
    values, labels = (np.concatenate([getattr(p, f) for p in parts]) for f in ("values", "labels"))
    return Dataset(parts[0].features, parts[0].classes, values, labels)


def flat(dataset, kind, **parameters):
    classifier = {"type": kind, **parameters}
    return ModelSpec(
        hierarchy={"name": "all", "classifier": classifier, "branches": dataset.classes}
    )


def accuracy(rows):
    return (rows.probabilities[0].argmax(axis=1) == rows.labels).mean()


def test_the_fruit_tree_has_the_papers_shape():
    told = []
    model, rows = train(FRUIT_SPEC, some_fruit(), progress=lambda done, _: told.append(done))
    assert model.tree.classes == ("apple", "banana", "lemon", "outlier")
    assert [(n.name, n.role, n.branches, n.parameters["rows"]) for n in model.tree.nodes] == [
        ("fruit", "detector", (3, ~1), 180),
        ("shape", "classifier", (1, ~2), 180),
        ("colour", "classifier", (0, 2), 120),
    ]
    assert rows.provenance == "cross_fitted" and [len(soft) for soft in rows.soft] == [240] * 3
    assert rows.tree is model.tree and pack(unpack(pack(model), Model)) == pack(model)
    assert told == sorted(told) and told[0] == 0 and told[-1] < 1


def test_the_demos_train():
    for _, dataset, spec in demo_models():
        assert len(train(spec, dataset).rows) == len(dataset)


def test_the_manuals_examples_train():
    page = (Path(__file__).parents[2] / "docs/models.md").read_text(encoding="utf-8")
    examples = [json.loads(block) for block in re.findall(r"```json(.*?)```", page, re.DOTALL)]
    assert examples[0]["hierarchy"] == FRUIT_SPEC.hierarchy.model_dump(exclude_unset=True)
    for example in examples:
        assert len(train(ModelSpec(hierarchy=example["hierarchy"]), some_fruit()).rows) == 240


def test_features_are_those_in_use_and_keep_an_earlier_order():
    dataset = table(np.random.default_rng(0).normal(size=(30, 4)), np.arange(30) % 2)
    node = {"name": "n", "classifier": {"type": "ldc"}, "branches": [1, 0]}
    spec = ModelSpec(hierarchy=node | {"features": ["x3", "x0", "x2"]})
    first, later = train(spec, dataset), train(spec, dataset, feature_order=["x2", "x1", "x0"])
    assert first.model.tree.features == ("x0", "x2", "x3")
    assert later.model.tree.features == ("x2", "x0", "x3")
    assert np.array_equal(first.rows.soft[0], later.rows.soft[0])


@pytest.mark.parametrize("kind", ["svm", "logistic", "random_forest"])
def test_the_same_seed_gives_the_same_bytes_on_threads(kind):
    dataset = some_fruit(per_class=130)
    spec = flat(dataset, kind, **QUICK.get(kind, {"c": 1.0}))
    first = pack(train(spec, dataset))
    assert pack(train(spec, dataset)) == first
    assert pack(train(spec.model_copy(update={"seed": 1}), dataset)) != first


def test_cross_fitting_hides_a_row_and_its_copies():
    rng = np.random.default_rng(0)
    noise = table(rng.normal(size=(200, 3)), rng.integers(2, size=200))
    dataset = joined(noise, noise, noise)
    spec = flat(dataset, "knn", k=1)
    assert accuracy(train(spec, dataset).rows) < 0.6
    assert accuracy(train(spec, dataset, tuning=dataset).rows) == 1


def test_the_levels_of_a_coarse_feature_are_not_taken_for_copies():
    labels = np.arange(200) % 2
    dataset = table(labels[:, None], labels)
    assert accuracy(train(flat(dataset, "ldc"), dataset).rows) == 1


def test_cross_fitted_outputs_are_on_the_served_scale():
    dataset = some_fruit(per_class=200)
    model, rows = train(FRUIT_SPEC, dataset)
    for unseen, served in zip(rows.soft, model.soft_outputs(dataset.values), strict=True):
        assert spearmanr(unseen, served).statistic > 0.98
        assert np.median(np.abs(unseen - served)) < 0.15 * np.ptp(np.percentile(served, [25, 75]))


@pytest.mark.parametrize(
    ("split", "provenance", "fitted", "tuned"),
    [
        ("half", "held_out", 90, 120),
        ("validation", "held_out", 135, 60),
        ("reuse", "reused", 180, 240),
    ],
)
def test_the_papers_splits(split, provenance, fitted, tuned):
    dataset = msgspec.structs.replace(some_fruit(), mass=np.arange(1.0, 241))
    model, rows = train(FRUIT_SPEC.model_copy(update={"split": split}), dataset)
    assert (rows.provenance, model.tree.nodes[0].parameters["rows"]) == (provenance, fitted)
    assert np.bincount(rows.labels).tolist() == [tuned // 4] * 4
    which = rows.mass.astype(int) - 1
    assert np.array_equal(rows.soft[2], model.soft_outputs(dataset.values[which])[2])


def test_rows_in_both_data_sets_leave_the_training_side():
    dataset, other = some_fruit(0), some_fruit(1)
    tuning = joined(other, dataset.take(np.arange(10)))
    model, rows = train(FRUIT_SPEC, dataset, tuning=tuning)
    assert (rows.provenance, len(rows)) == ("held_out", 250)
    unshared = train(FRUIT_SPEC, dataset.take(np.arange(10, 240)), tuning=tuning)
    assert pack(model.scorers) == pack(unshared.model.scorers)


def test_the_training_rows_under_another_name_are_reused():
    dataset = some_fruit()
    for tuning in (dataset.take(np.arange(240)[::-1]), joined(dataset, some_fruit(1))):
        assert train(FRUIT_SPEC, dataset, tuning=tuning).rows.provenance == "reused"


@pytest.mark.parametrize("split", ["cross_fit", "half", "reuse"])
def test_supplied_scores_are_held_out_and_all_used(split):
    dataset = some_fruit()
    detector = {"type": "scores", "columns": ["width"], "lost_targets": 0.05}
    kinds = {"name": "kinds", "classifier": {"type": "scores", "columns": ["length", "width"]}}
    root = {"name": "any", "detector": detector, "otherwise": "outlier"}
    pair = {"name": "pair", "classifier": {"type": "scores", "columns": ["length"]}}
    accept = kinds | {"branches": ["banana", pair | {"branches": ["apple", "lemon"]}]}
    model, rows = train(ModelSpec(split=split, hierarchy=root | {"accept": accept}), dataset)
    length, width = dataset.values.T
    assert rows.provenance == "held_out" and model.tree.nodes[0].lost_targets == 0.05
    assert np.hstack(rows.soft) == pytest.approx(np.c_[width, np.log(width / length), length])


def test_a_supplied_probability_of_zero_is_not_infinitely_sure():
    dataset = table([[1.0, 0.0], [0.9, 0.1], [0.0, 1.0]], ["a", "a", "b"])
    rows = train(flat(dataset, "scores", columns=["x0", "x1"]), dataset).rows
    assert rows.soft[0][:, 0] == pytest.approx(np.log([1 / 20, 1 / 9, 20]))


def test_a_detector_needs_no_rows_of_its_otherwise_class():
    dataset = some_fruit().take(np.arange(180))
    model, rows = train(FRUIT_SPEC, dataset)
    assert "outlier" in model.tree.classes
    assert model.soft_outputs(np.array([[300.0, 300.0]]))[0] < rows.soft[0].min()


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("split", ["cross_fit", "half"])
def test_awkward_rows_are_normal_input(kind, split):
    """Sorted, repeated, constant, collinear and huge, with classes of one to three rows."""
    labels = np.repeat(np.arange(5), [30, 30, 3, 2, 1])
    x = np.random.default_rng(0).normal(size=66) + 12 * labels
    values = np.c_[x, 250 * x, np.full(66, 9.0), x * 1e-200, x * 1e90, np.sign(x) * 1e300]
    values[1:5] = values[0]
    dataset = table(values, labels)
    classifier = {"type": kind, **QUICK.get(kind, {})}
    rare = {"name": "rare", "classifier": classifier, "branches": [3, 4]}
    accept = {"name": "all", "classifier": classifier, "branches": [0, 1, 2, rare]}
    detector = {"type": "parzen" if split == "half" else "gaussian"}
    root = {"name": "any", "detector": detector, "otherwise": "none", "accept": accept}
    rows = train(ModelSpec(split=split, hierarchy=root), dataset).rows
    common = rows.labels < 2
    assert (rows.probabilities[1].argmax(axis=1) == rows.labels)[common].mean() > 0.9


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("values", [[0, 1, 2], [1, 1, 2]])
def test_one_row_a_class_trains(kind, values):
    dataset = table(np.c_[values], ["a", "b", "c"])
    classifier = {"type": kind, **QUICK.get(kind, {})}
    pair = {"name": "pair", "classifier": classifier, "branches": ["a", "b"]}
    alone = {"name": "alone", "detector": {"type": "parzen"}, "otherwise": "z", "accept": "c"}
    root = {"name": "root", "classifier": classifier, "branches": [pair, alone]}
    model, rows = train(ModelSpec(hierarchy=root), dataset)
    assert len(rows) == 3 and np.isfinite(model.soft_outputs(dataset.values)).all()


def test_rows_that_are_all_alike_cannot_be_split():
    dataset = table(np.ones((4, 1)), ["a", "a", "b", "b"])
    with pytest.raises(InvalidInput, match="too few distinct rows"):
        train(flat(dataset, "ldc"), dataset)


def test_a_model_that_keeps_rows_keeps_a_bounded_sample(monkeypatch):
    monkeypatch.setattr("sortline.training.nodes.MOST_KEPT_ROWS", 100)
    dataset = some_fruit()
    model, rows = train(flat(dataset, "knn", k=3), dataset)
    assert model.scorers[0].points.shape[1] == model.tree.nodes[0].parameters["rows"] == 100
    assert len(rows) == 240


def test_folds_spread_each_class_and_keep_copies_together():
    rng = np.random.default_rng(0)
    labels = np.repeat([0, 1, 2], [100, 50, 1])
    values = rng.normal(size=(151, 2))
    values[:3] = [[0.0, 1.0], [-0.0, 1.0], [0.0, 1.0]]
    groups = row_groups(values, labels)
    folds = deal(labels, groups, 5, rng)
    assert len(set(groups)) == 149 and len(set(folds[:3])) == 1
    assert np.bincount(folds[labels == 1]).tolist() == [10] * 5
    for _ in range(5):
        kept, held = hold_out(labels, groups, 2, rng)
        assert 150 in kept and not set(groups[kept]) & set(groups[held])


def test_thinning_spares_rare_classes():
    labels = np.repeat([0, 1], [9980, 20])
    assert np.bincount(labels[thin(labels, 1000, np.random.default_rng(0))]).tolist() == [998, 20]


def examples_for(spec, values, labels):
    return Examples.scaled_for(spec, values, labels, labels.max() + 1, np.arange(len(labels)))


def test_the_search_finds_a_narrow_kernel_for_a_fine_pattern_and_keeps_what_was_given():
    values = np.random.default_rng(0).uniform(0, 4, size=(400, 2))
    board = values.astype(int).sum(axis=1) % 2
    spec = Svm(type="svm", c=10.0)
    chosen = choose_parameters(spec, examples_for(spec, values, board), seed=0)
    assert chosen.c == 10 and chosen.gamma >= 2


def test_the_parzen_width_is_near_silvermans_on_normal_rows():
    values, spec = np.random.default_rng(0).normal(size=(400, 2)), Parzen(type="parzen")
    chosen = choose_parameters(spec, examples_for(spec, values, np.zeros(400, int)), seed=0)
    assert 1 / 1.5 < chosen.width / 400 ** (-1 / 6) < 1.5


@pytest.mark.parametrize(("features", "gamma"), [(4, 0.1), (4, 10), (34, 1), (1352, 0.01)])
def test_the_grids_cover_table_three(features, gamma):
    values = np.random.default_rng(0).normal(size=(200, features))
    svm = Svm(type="svm", scaling="range")
    examples = examples_for(svm, values, np.arange(200) % 2)
    axes = grids(svm, examples)
    assert axes["gamma"].values[0] <= gamma <= axes["gamma"].values[-1]
    assert {8, 16} <= set(axes["c"].values)
    assert {1, 3, 5, 8, 9, 10, 14} <= set(grids(Knn(type="knn"), examples)["k"].values)


def test_a_refresh_keeps_the_scorers_and_follows_the_new_rows():
    old, new = some_fruit(0), some_fruit(1, 150)
    new = new.take(np.flatnonzero((new.labels != 2) | (np.arange(600) % 5 == 0)))
    before = train(FRUIT_SPEC, old).model
    after, rows = refresh(before, joined(new, old.take(np.arange(9))))
    assert pack(after.scorers) == pack(before.scorers)
    assert (rows.provenance, len(rows)) == ("held_out", len(new))
    round_fruit = np.isin(rows.labels, [0, 2])
    assert rows.probabilities[2][round_fruit, 1].mean() == pytest.approx(1 / 6, abs=0.02)
    assert refresh(before, old).rows.provenance == "reused"


def test_a_refresh_needs_every_class_but_a_detectors_otherwise():
    model = train(FRUIT_SPEC, some_fruit()).model
    assert len(refresh(model, some_fruit(1).take(np.arange(180))).rows) == 180
    with pytest.raises(InvalidInput, match="no rows of 'lemon'"):
        refresh(model, some_fruit(1).take(np.arange(120)))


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

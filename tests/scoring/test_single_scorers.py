"""Every fitted scorer goes through the same checks, and is compared with its reference."""

import msgspec
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import log_softmax, logsumexp, softmax
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC

from sortline.arrays import LARGEST
from sortline.errors import InvalidInput
from sortline.packing import pack, unpack
from sortline.scoring.kinds import AnyScorer
from sortline.scoring.svm import SHARPNESS
from sortline.scoring.vectors import decay, squared_distances
from sortline.training import spec as specs
from sortline.training.examples import Examples
from sortline.training.fitting import fit_scorer

CLASSIFIERS = {
    "ldc": specs.Ldc(type="ldc", shrinkage=0.0),
    "qdc": specs.Qdc(type="qdc", shrinkage=0.1),
    "logistic": specs.Logistic(type="logistic", c=2.0),
    "svm": specs.Svm(type="svm", c=4.0, gamma=0.1),
    "knn": specs.Knn(type="knn", k=5),
    "random_forest": specs.RandomForest(type="random_forest", trees=7, min_leaf=2),
    "gradient_boosting": specs.GradientBoosting(type="gradient_boosting", rounds=6, depth=3),
}
DETECTORS = {
    "parzen": specs.Parzen(type="parzen", width=0.4),
    "gaussian": specs.Gaussian(type="gaussian", shrinkage=0.05),
}
SPECS = CLASSIFIERS | DETECTORS
CASES = [(name, ways) for name in CLASSIFIERS for ways in (2, 4)] + [(n, 1) for n in DETECTORS]


def blobs(branches, rows=330, features=7, seed=0):
    """Overlapping classes in features of very different units, and unseen rows like them."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(branches, size=rows + 150)
    values = (
        rng.normal(size=(len(labels), features)) + rng.normal(size=(branches, features))[labels]
    )
    values = values * np.logspace(-3, 3, features) + 500
    return values[:rows], labels[:rows], values[rows:]


def fitted(spec, values, labels, branches):
    examples = Examples.scaled_for(spec, values, labels, branches, np.arange(len(labels)))
    return fit_scorer(spec, examples, seed=3)


def by_branch(soft):
    return np.hstack([np.zeros_like(soft), soft]) if soft.shape[1] == 1 else soft


def both(name, branches, spec=None, scaler=StandardScaler, **shape):
    """Our soft outputs on unseen rows, then the training rows, labels and unseen rows, scaled."""
    values, labels, unseen = blobs(branches, **shape)
    soft = fitted(spec or SPECS[name], values, labels, branches).score(unseen)
    scaling = scaler().fit(values)
    return soft, scaling.transform(values), labels, scaling.transform(unseen)


@pytest.fixture(scope="module", params=CASES, ids=lambda case: f"{case[0]}-{case[1]}")
def case(request):
    name, branches = request.param
    values, labels, unseen = blobs(branches)
    return fitted(SPECS[name], values, labels, branches), unseen


def test_a_row_has_the_same_bits_alone_and_in_any_batch(case):
    scorer, unseen = case
    whole = scorer.score(unseen)
    assert whole.shape == (len(unseen), scorer.outputs) and whole.dtype == np.float64
    for size in (1, 3, 8, 37):
        parts = [scorer.score(unseen[at : at + size]) for at in range(0, len(unseen), size)]
        assert np.array_equal(np.vstack(parts), whole)


def test_no_rows_give_no_outputs(case):
    scorer, unseen = case
    assert scorer.score(unseen[:0]).shape == (0, scorer.outputs)


def test_the_largest_values_give_finite_outputs(case):
    scorer, unseen = case
    signs = np.random.default_rng(1).integers(-1, 2, size=unseen.shape)
    assert np.isfinite(scorer.score(signs * LARGEST)).all()


def test_scoring_leaves_its_input_alone(case):
    scorer, unseen = case
    before = unseen.copy()
    scorer.score(unseen)
    assert np.array_equal(unseen, before)


def test_the_stored_form_scores_the_same(case):
    scorer, unseen = case
    assert np.array_equal(unpack(pack(scorer), AnyScorer).score(unseen), scorer.score(unseen))


def test_a_damaged_array_is_refused(case):
    scorer, _ = case
    arrays = {k: v for k, v in msgspec.structs.asdict(scorer).items() if isinstance(v, np.ndarray)}
    assert arrays
    for name, array in arrays.items():
        out_of_range = array.copy()
        out_of_range.flat[-1] = np.nan if array.dtype == np.float64 else 10**9
        for damaged in (out_of_range, array[None], array.astype(np.float32)):
            with pytest.raises(InvalidInput, match="damaged"):
                msgspec.structs.replace(scorer, **{name: damaged})


def test_a_forest_with_a_cycle_is_refused():
    forest = fitted(SPECS["random_forest"], *blobs(2)[:2], 2)
    children = forest.children.copy()
    children[3, 0] = 0
    with pytest.raises(InvalidInput, match="splits before their children"):
        msgspec.structs.replace(forest, children=children)


@pytest.mark.parametrize("name", CLASSIFIERS)
@pytest.mark.parametrize(
    ("present", "branches"), [([0], 2), ([1], 2), ([2], 3), ([0, 2], 3), ([1, 2, 4], 5)]
)
def test_a_branch_without_rows_never_wins_and_changes_no_decision(name, present, branches):
    values, labels, unseen = blobs(len(present), rows=60)
    present = np.array(present)
    soft = fitted(SPECS[name], values, present[labels], branches).score(unseen)
    expected = np.zeros(len(unseen), dtype=int)
    if len(present) > 1:
        alone = fitted(SPECS[name], values, labels, len(present))
        expected = by_branch(alone.score(unseen)).argmax(axis=1)
    assert np.isfinite(soft).all()
    assert np.array_equal(by_branch(soft).argmax(axis=1), present[expected])


@pytest.mark.parametrize("branches", [2, 4])
@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("ldc", LinearDiscriminantAnalysis(solver="lsqr")),
        ("qdc", QuadraticDiscriminantAnalysis(reg_param=0.1)),
        ("logistic", LogisticRegression(C=2.0)),
        (
            "gradient_boosting",
            GradientBoostingClassifier(
                n_estimators=6, max_features="sqrt", min_samples_leaf=6, init="zero", random_state=3
            ),
        ),
    ],
)
def test_probabilities_match_scikit_learn(name, reference, branches):
    soft, values, labels, unseen = both(name, branches)
    expected = reference.fit(values, labels).predict_proba(unseen)
    assert softmax(by_branch(soft), axis=1) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("branches", [2, 4])
def test_a_random_forest_matches_scikit_learn_but_for_half_a_vote(branches):
    soft, values, labels, unseen = both("random_forest", branches)
    forest = RandomForestClassifier(7, min_samples_leaf=2, random_state=3).fit(values, labels)
    votes = 7 * forest.predict_proba(unseen) + 0.5 / branches
    assert softmax(by_branch(soft), axis=1) == pytest.approx(votes / 7.5)


@pytest.mark.parametrize("features", [7, 120])
def test_a_two_branch_svm_gives_the_margin(features):
    spec = specs.Svm(type="svm", c=4.0, gamma=1 / features)
    soft, values, labels, unseen = both("svm", 2, spec, features=features)
    margins = SVC(C=4.0, gamma=1 / features).fit(values, labels).decision_function(unseen)
    assert soft[:, 0] == pytest.approx(margins, abs=1e-5)


def test_a_wide_svm_couples_its_pairs_margins():
    soft, values, labels, unseen = both("svm", 4)
    svm = SVC(C=4.0, gamma=0.1, decision_function_shape="ovo").fit(values, labels)
    margins = np.zeros((len(unseen), 4, 4))
    margins[:, *np.triu_indices(4, 1)] = svm.decision_function(unseen)
    margins -= margins.transpose(0, 2, 1)
    assert soft == pytest.approx(-logsumexp(-SHARPNESS * margins, axis=2), abs=1e-8)
    assert (soft.argmax(axis=1) == svm.predict(unseen)).mean() >= 0.98


def test_range_scaling_takes_the_cascade_papers_parameters_as_they_stand():
    spec = specs.Svm(type="svm", c=14.0, gamma=1.0, scaling="range")
    soft, values, labels, unseen = both("svm", 2, spec, MinMaxScaler)
    margins = SVC(C=14.0, gamma=1.0).fit(values, labels).decision_function(unseen)
    assert soft[:, 0] == pytest.approx(margins, abs=1e-8)


@pytest.mark.parametrize("branches", [2, 4])
@pytest.mark.parametrize("k", [1, 2, 5, 14, 200])
def test_the_highest_knn_output_has_the_most_votes_and_outputs_are_fine(k, branches):
    soft, values, labels, unseen = both("knn", branches, specs.Knn(type="knn", k=k))
    votes = KNeighborsClassifier(k).fit(values, labels).predict_proba(unseen)
    winners = by_branch(soft).argmax(axis=1)
    assert np.array_equal(votes[np.arange(len(votes)), winners], votes.max(axis=1))
    assert len(np.unique(log_softmax(by_branch(soft), axis=1).max(axis=1))) == len(unseen)


def test_a_tied_knn_vote_goes_to_the_branch_that_gathers_its_votes_first():
    values, labels = np.array([[1.0], [4.0], [2.0], [3.0]]), np.array([0, 0, 1, 1])
    knn = fitted(specs.Knn(type="knn", k=4), values, labels, 2)
    assert knn.score(np.zeros((1, 1)))[0, 0] > 0


@pytest.mark.parametrize("distance", [1, 1000])
def test_parzen_matches_scipy_in_the_far_tails_too(distance):
    values, labels, unseen = blobs(1)
    unseen = 500 + (unseen - 500) * distance
    scaled = StandardScaler().fit(values).transform
    windows = -cdist(scaled(unseen), scaled(values), "sqeuclidean") / (2 * 0.4**2)
    expected = logsumexp(windows, axis=1) - np.log(330) - 3.5 * np.log(2 * np.pi * 0.4**2)
    assert fitted(SPECS["parzen"], values, labels, 1).score(unseen)[:, 0] == pytest.approx(expected)


@pytest.mark.parametrize(("rows", "features"), [(330, 7), (30, 50)])
def test_a_gaussian_matches_scipy_with_more_features_than_rows_too(rows, features):
    soft, values, _, unseen = both("gaussian", 1, rows=rows, features=features)
    covariance = 0.95 * np.cov(values.T, bias=True) + 0.05 * np.eye(features)
    assert soft[:, 0] == pytest.approx(multivariate_normal(cov=covariance).logpdf(unseen))


@pytest.mark.parametrize("name", SPECS)
def test_a_new_value_in_a_constant_column_matters_to_detectors_alone(name):
    branches = 1 if name in DETECTORS else 2
    values, labels, unseen = blobs(branches, rows=60)
    values[:, 0] = unseen[:, 0] = 0.1
    scorer = fitted(SPECS[name], values, labels, branches)
    before = scorer.score(unseen)
    unseen[:, 0] = 50
    after = scorer.score(unseen)
    assert (after < before - 100).all() if name in DETECTORS else np.array_equal(after, before)


@pytest.mark.parametrize(("rows", "features", "points"), [(1, 1, 1), (8, 6, 700), (11, 9, 2500)])
def test_squared_distances_match_scipy(rows, features, points):
    rng = np.random.default_rng(0)
    values, others = rng.normal(size=(rows, features)), rng.normal(size=(points, features))
    expected = cdist(values, others, "sqeuclidean")
    assert np.allclose(squared_distances(values, others.T.copy()), expected, rtol=1e-14, atol=0)


def test_the_vector_exp_matches_numpy():
    distances = np.append(np.linspace(0, 300, 10_001), [1e300, np.inf])
    expected = np.exp(-2 * distances)
    decay(distances, 2.0)
    assert np.allclose(distances, expected, rtol=1e-12, atol=1e-270)

import itertools

import pytest

from tests.api.lines import (
    as_csv,
    blobs,
    confusion_of,
    predict,
    split,
    train,
    try_to_train,
    tune,
    upload,
)
from tests.servers import eventually, ok, problem

CLASSES = ["apple", "banana", "lemon"]
TREE = split("shape", ["banana", split("colour", ["apple", "lemon"])])


def test_the_same_content_is_accepted_again_and_other_content_is_not(http, name):
    created = upload(http, name, blobs(CLASSES))
    assert (created["rows"], created["classes"]) == (120, dict.fromkeys(CLASSES, 40))
    assert ok(http.put(f"/v1/datasets/{name}", content=as_csv(*blobs(CLASSES))), 200) == created
    other = http.put(f"/v1/datasets/{name}", content=as_csv(*blobs(CLASSES, seed=1)))
    assert "other content" in problem(other, 409)


@pytest.mark.parametrize("method", ["greedy", "thresholds", "expected_cost"])
def test_served_decisions_reproduce_the_evaluation(http, name, method):
    classes = ["007", "NA", "reject", "Äpfel", "a/b"]
    upload(http, name, blobs(classes, spread=1.2))
    wide = split("wide/node", ["007", "NA", "Äpfel"], "svm", features=["x3", "x1"])
    tree = {"name": "gate", "detector": {"type": "parzen"}, "otherwise": "reject"}
    version = train(http, name, hierarchy=tree | {"accept": split("top", ["a/b", wide], "qdc")})
    path = f"/v1/models/{name}"
    tune(http, path, costs={"007": {"NA": 4}}, reject_cost=0.3, method=method, activate=True)
    columns, values, labels = fresh = blobs(classes, spread=1.2, seed=1)
    upload(http, f"{name}-new", fresh)

    report = ok(http.post(f"{path}/evaluations", json={"dataset": f"{name}-new"}))
    served = predict(http, path, values, columns=columns)

    assert report["confusion"] == confusion_of(labels, served["decisions"], version["classes"])
    assert report["mean_tvf"] == sum(served["tvf"]) / len(labels)
    assert report["nodes"] == served["accounting"]["nodes"]
    alone = [predict(http, path, [row])["confidences"][0] for row in values[::10]]
    assert alone == served["confidences"][::10]
    assert ok(http.get(f"{path}/versions/1/nodes/wide/node/roc"))["points"]


def test_all_forty_second_steps_train_and_serve(http, name):
    _, values, labels = table = blobs(CLASSES, per_class=30, spread=1.5)
    upload(http, name, table)
    members = [{"type": "svm", "c": 4, "gamma": 0.2}, {"type": "knn", "k": 3}]
    pools = ["bagging", "boosting", "boost_w", "random_subspace"]
    selections = ["all", "ola", "lca", "knora_e", "knora_u"]
    for member, pool, selection in itertools.product(members, pools, selections):
        second = {"classifier": member, "pool": pool, "selection": selection, "size": 4}
        cascade = {"first": {"classifier": {"type": "ldc"}}, "second": second}
        point = train(http, name, cascade=cascade)["operating_point"]
        served = predict(http, f"/v1/models/{name}", values, operating_point=point)
        decided = [pair for pair in zip(labels, served["decisions"], strict=True) if pair[1]]
        assert sum(true == sent for true, sent in decided) > 0.9 * len(decided) > 0
        assert "second" in served["decided_by"]


@pytest.mark.parametrize(
    ("tree", "named"),
    [
        (split("top", ["apple", "banana"]), "'lemon'"),
        (split("top", ["aple", "banana", "lemon"]), "Did you mean 'apple'"),
        (split("top", ["apple", split("low", ["apple", "banana", "lemon"])]), "'apple'"),
        (split("top", ["apple", split("top", ["banana", "lemon"])]), "'top'"),
        (split("top", CLASSES, features=["x0", "x11"]), "Did you mean 'x1'"),
        (split("top", CLASSES, "svn"), "classifier: there is no type 'svn'. Did you mean 'svm'"),
        (split("top", CLASSES) | {"classifier": {"c": 1}}, '"type" is missing'),
        (split("top", CLASSES, featurs=["x0"]), "featurs: unknown field. Did you mean 'features'"),
        (split("top", ["apple", split("low", ["banana"])]), "hierarchy.branches.1.branches"),
    ],
)
def test_a_bad_tree_is_refused_with_its_cause_and_stores_nothing(http, name, tree, named):
    upload(http, name, blobs(CLASSES))
    assert named in problem(try_to_train(http, name, hierarchy=tree))
    problem(http.get(f"/v1/models/{name}"), 404)
    assert name not in [job["model"] for job in ok(http.get("/v1/jobs"))]


def test_a_job_can_be_polled_and_the_same_seed_gives_the_same_point(http, name):
    upload(http, name, blobs(CLASSES, spread=1))
    queued = http.post(f"/v1/models/{name}/versions", json={"dataset": name, "hierarchy": TREE})
    assert ok(queued, 202)["state"] == "queued"
    first = eventually(lambda: ok(http.get(queued.headers["location"]))["result"])
    second = train(http, name, hierarchy=TREE)

    points = ok(http.get(f"/v1/models/{name}/operating-points"))
    assert (first["version"], second["version"]) == (1, 2)
    assert [(point["version"], point["active"]) for point in points] == [(2, False), (1, True)]
    assert all(points[0][part] == points[1][part] for part in ("rules", "tuning", "estimate"))


def test_a_later_version_keeps_the_feature_order_and_guards_new_features(http, name):
    columns, values, labels = table = blobs(CLASSES)
    upload(http, name, table)
    upload(http, f"{name}-turned", (columns[::-1], values[:, ::-1], labels))
    path = f"/v1/models/{name}"
    train(http, name, hierarchy=TREE)
    assert train(http, name, dataset=f"{name}-turned", hierarchy=TREE)["features"] == columns

    narrow = train(http, name, hierarchy=split("top", CLASSES, features=["x2", "x0"]))
    switch = {"operating_point": narrow["operating_point"]}
    assert "accept_new_features" in problem(http.put(f"{path}/active", json=switch), 409)
    problem(http.post(f"{path}/operating-points", json={"version": 3, "activate": True}), 409)
    assert len(ok(http.get(f"{path}/operating-points"))) == 3
    ok(http.put(f"{path}/active", json=switch | {"accept_new_features": True}))
    assert predict(http, path, [[0.0, 0.0]])["version"] == 3


def test_a_refresh_keeps_the_scorers_and_takes_new_tuning_rows(http, name):
    upload(http, name, blobs(CLASSES))
    upload(http, f"{name}-new", blobs(CLASSES, per_class=25, seed=1))
    train(http, name, hierarchy=TREE)
    path = f"/v1/models/{name}"

    refresh = http.post(f"{path}/versions/1/refresh?wait=true", json={"dataset": f"{name}-new"})

    new = ok(refresh, 201)
    assert (new["origin"]["refreshed_from"], new["tuning_rows"]) == (1, dict.fromkeys(CLASSES, 25))
    before, after = (
        predict(http, path, [[0.1] * 4], explain=True, operating_point=point)["explanations"][0]
        for point in (None, new["operating_point"])
    )
    assert before["soft_outputs"]["shape"] == after["soft_outputs"]["shape"]
    assert before["probabilities"]["shape"] != after["probabilities"]["shape"]


def test_a_refresh_on_the_training_rows_certifies_nothing_even_once_those_are_gone(http, name):
    columns, values, labels = blobs(CLASSES)
    upload(http, name, (columns, values, labels))
    train(http, name, hierarchy=TREE)
    ok(http.delete(f"/v1/datasets/{name}?force=true"))
    upload(http, name, (columns, values[:0:-1], labels[:0:-1]))
    path = f"/v1/models/{name}"
    new = ok(http.post(f"{path}/versions/1/refresh?wait=true", json={"dataset": name}), 201)
    assert new["provenance"] == "reused"
    assert tune(http, path, version=2)["estimate"] is None


def test_what_is_in_use_is_not_deleted_by_accident(http, name):
    upload(http, name, blobs(CLASSES))
    point = train(http, name, hierarchy=TREE)["operating_point"]
    spare = train(http, name, hierarchy=TREE)["operating_point"]
    path = f"/v1/models/{name}"
    for used in (f"/v1/datasets/{name}", path, f"{path}/versions/1"):
        problem(http.delete(used), 409)
    problem(http.delete(f"{path}/operating-points/{point}"), 409)

    predict(http, path, [[0.0] * 4], operating_point=spare)
    ok(http.delete(f"{path}/versions/2"), 204)
    problem(http.post(f"{path}/predict", json={"rows": [], "operating_point": spare}), 404)
    assert train(http, name, hierarchy=TREE)["version"] == 3
    ok(http.delete(f"{path}?force=true"), 204)
    problem(http.post(f"{path}/predict", json={"rows": []}), 404)
    ok(http.delete(f"/v1/datasets/{name}"), 204)


def test_four_rows_are_enough_for_nearest_neighbours(http, name):
    rows = [[1, 0], [2, 0], [8, 0], [9, 0]]
    upload(http, name, (["x", "y"], rows, [*"aabb"]))
    train(http, name, hierarchy=split("all", ["a", "b"], "knn"))
    assert predict(http, f"/v1/models/{name}", rows)["decisions"] == [*"aabb"]

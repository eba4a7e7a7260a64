"""What the editor sends, and that nothing is activated but what was shown."""

import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.console.driver import activate, active, flat
from tests.servers import ok

pytestmark = pytest.mark.extended

CLASSES = ["apple", "banana", "lemon", "outlier"]


def test_an_edit_keeps_all_else_of_the_active_request(console, http, copy_of):
    model = copy_of("fruit")
    request = {
        "costs": {"waste": {"fresh": 4}, "apple": {"apple": 2}},
        "diagonal": "gain",
        "reject_cost": dict(zip(CLASSES, [0.3, 0.4, 0.5, 0.6], strict=True)),
        "tvf_price": 0.001,
        "priors": dict(zip(CLASSES, [5, 3, 1.5, 1 / 3], strict=True)),
        "lanes": {"fresh": ["apple", "banana"], "juice": ["lemon"], "waste": ["outlier", None]},
        "limits": [{"measure": "purity", "of": "fresh", "min": 2 / 3}],
        "confidence": 0.8,
        "method": "expected_cost",
        "time_limit": 5,
    }
    before = activate(http, model, **request)
    console.open(model)
    expect(console.field("Cost of outlier sent to banana")).to_have_value("4")
    expect(console.field("Cost of apple sent to apple")).to_have_value("-2")
    expect(console.field("Lane of rejects")).to_have_value("waste")
    console.field("Cost of lemon sent to lemon").fill("-3")
    console.activate()

    after = active(http, model)
    request["costs"]["lemon"] = {"lemon": 3}
    assert after["request"] == request
    before["prices"]["costs"][2][2] = -3
    assert after["prices"] == before["prices"]


def test_a_whole_cost_matrix_survives_new_lanes(console, http, copy_of):
    model = copy_of("fruit")
    values = np.array([[0, 1, 2, 3], [1, 0, 4, 5], [6, 7, 0, 8], [9, 1, 1, 0]])
    matrix = {"classes": CLASSES[::-1], "values": values[::-1, ::-1].tolist()}
    activate(http, model, cost_matrix=matrix)
    console.open(model)
    console.button("Set up lanes").click()
    console.field("Lane of apple").fill("A")
    console.sees("Give banana a lane")
    for name, lane in zip(CLASSES[1:], "ABC", strict=True):
        console.field(f"Lane of {name}").fill(lane)
    expect(console.field("Cost of apple sent to banana")).to_have_value("0")
    console.activate()
    values[0, 1] = values[1, 0] = 0
    assert active(http, model)["prices"]["costs"] == values.tolist()


def test_a_slow_preview_is_never_shown_for_a_later_edit(console, http, copy_of):
    model, page, held = copy_of("fruit"), console.page, []
    activate(http, model, method="thresholds", time_limit=20)
    console.open(model)
    start = console.confusion()
    cell = console.field("Cost of banana sent to lemon")
    page.route("**/previews", lambda route: held.append(route))
    with page.expect_request("**/previews"):
        cell.fill("50")
    cell.fill("0.1")
    page.wait_for_timeout(600)
    assert len(held) == 1

    with page.expect_request("**/previews"):
        held[0].continue_()
    expect(console.button("Activate…")).to_be_disabled()
    expect(console.counts()).to_have_text([str(count) for count in start])
    held[1].continue_()
    change = {"based_on": "active", "costs": {"banana": {"lemon": 0.1}}}
    assert console.confusion() == flat(ok(http.post(f"{model}/previews", json=change))["tuning"])


def test_a_stored_point_that_differs_needs_its_own_confirmation(console, http, copy_of):
    model, page = copy_of("fruit"), console.page
    first = active(http, model)["id"]
    console.open(model)
    # Stands in for a search that ends elsewhere the second time.
    other = {"costs": {"apple": {"lemon": 9}}}
    page.route("**/operating-points", lambda route: route.continue_(post_data=other))

    def store():
        console.button("Activate…").click()
        console.button("Activate").click()
        console.sees("The stored point differs from the preview")
        assert active(http, model)["id"] == first

    store()
    with page.expect_response(lambda response: response.request.method == "DELETE"):
        console.button("Cancel").click()
    assert [point["id"] for point in ok(http.get(f"{model}/operating-points"))] == [first]
    store()
    console.button("Activate the stored point").click()
    console.sees("Activated, and serving now")
    assert active(http, model)["request"] == other


def test_another_operators_activation_is_not_overwritten_unseen(console, http, copy_of):
    console.expected = {"409"}
    model = copy_of("fruit")
    activate(http, model, method="thresholds", time_limit=20)
    console.open(model)
    console.field("Cost of banana sent to lemon").fill("5")
    console.button("Activate…").click()
    theirs = activate(http, model, costs={"apple": {"lemon": 3}})
    console.button("Activate").click()
    console.sees("was activated in the meantime")
    console.button("Cancel").click()
    assert active(http, model)["id"] == theirs["id"]
    console.sees("The active point changed while you were editing")
    expect(console.field("Cost of banana sent to lemon")).to_have_value("5")
    console.button("Reset").click()
    expect(console.field("Cost of apple sent to lemon")).to_have_value("3")


def test_a_cost_that_is_no_number_blocks_activation(console):
    console.open("/v1/models/fruit")
    for decision, text in zip(CLASSES[::-1], ["", "1,000", "0x10", "1e999"], strict=True):
        console.field(f"Cost of apple sent to {decision}").fill(text)
        console.sees(f"Enter a number for the cost of apple sent to {decision}")
        expect(console.button("Activate…")).to_be_disabled()


def test_the_confirmation_shows_a_large_cost_whole_and_a_class_that_gets_nothing(console):
    console.open("/v1/models/fruit")
    for truth in ("apple", "banana", "outlier"):
        console.field(f"Cost of {truth} sent to lemon").fill("12345")
    console.button("Activate…").click()
    console.sees("banana → lemon costs 12,345")
    console.sees("Next to nothing would be sent to lemon")


def test_a_cascade_is_tuned_with_a_reject_cost(console, http, copy_of):
    model = copy_of("breast-cancer")
    console.open(model)
    console.sees("Set the cost of a reject")
    console.field("Cost of a reject").fill("0.1")
    console.activate()
    point = active(http, model)
    assert point["request"]["reject_cost"] == 0.1
    assert point["tuning"]["reject"] > 0


def test_the_feed_mix_is_estimated_from_what_the_line_was_served(console, http, copy_of):
    model = copy_of("fruit")
    sample = ok(http.get("/v1/datasets/fruit/rows?limit=1000"))
    pairs = zip(sample["rows"], sample["labels"], strict=True)
    rows = [row for row, label in pairs if label in ("apple", "banana")]
    ok(http.post(f"{model}/predict", json={"rows": rows}))
    console.open(model)
    console.button("Estimate from the line").click()
    console.sees("From 500 decisions")
    shares = [float(console.field(f"Share of {name}").input_value()) for name in CLASSES]
    assert shares == pytest.approx([50, 50, 0, 0], abs=8)


def test_a_version_with_other_features_needs_the_lines_consent(console, http, copy_of):
    model, page = copy_of("fruit"), console.page
    name = model.rpartition("/")[2]
    page.goto(f"{console.url}/#/train")
    console.field("Data set").select_option(label="fruit")
    console.field("Model name").fill(name)
    console.field("Start from").select_option(label=f"Version 1 of {name}")
    editor = page.get_by_role("textbox", name="Specification")
    expect(editor).to_have_value(re.compile("hierarchy"))
    served = ok(http.get(f"{model}/versions/1"))["specification"]
    assert json.loads(editor.input_value()) == served
    root = {"name": "all", "classifier": {"type": "ldc"}, "features": ["length"]}
    editor.fill(json.dumps({"dataset": "fruit", "hierarchy": root | {"branches": CLASSES}}))
    console.button("Train").click()
    page.get_by_role("row").filter(has_text=name).get_by_role("link").click()
    console.sees("Version 2 is not serving")

    console.go("History")
    console.card("Other recent points").get_by_role("button", name="Activate…").click()
    console.sees("The active point, of another version, has no figures here")
    expect(console.button("Activate")).to_be_disabled()
    console.field("The line sends these features").check()
    console.button("Activate").click()
    console.sees("is serving now")
    assert active(http, model)["version"] == 2
    console.go("Tree and ROCs")
    console.field("Branch").select_option(label="lemon")
    expect(console.card("all")).to_contain_text("Active point: lemon kept")

    older = {"model": name, "kind": "train", "state": "succeeded", "result": {"version": 1}}
    [job] = ok(http.get("/v1/jobs?limit=1"))
    page.route("**/jobs?*", lambda route: route.fulfill(json=[job | older]))
    console.go("Upload and train")
    console.go("Tune version 1")
    console.sees("Version 1 is not serving")
    console.field("Version to tune").select_option(label="Version 2 (serving)")
    expect(page.get_by_text("is not serving")).to_have_count(0)

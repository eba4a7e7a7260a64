"""The console without a key, without models, and without a service."""

import pytest
from playwright.sync_api import expect

from tests.servers import Server

pytestmark = pytest.mark.extended

KEY, LINE_KEY = "operator-key-for-this-test", "line-key-for-this-test"


def test_key_needed_then_empty_then_out_of_reach(console_at, tmp_path):
    with Server(tmp_path / "data", api_key=KEY, line_key=LINE_KEY) as server:
        console = console_at(server)
        console.expected = {"401", "403", "ERR_CONNECTION_REFUSED", "ERR_CONNECTION_RESET"}
        page = console.page
        page.goto(server.url)
        console.sees("This service needs a key")

        def enter(key, then):
            expect(console.field("Key")).to_be_focused()
            page.keyboard.type(key)
            page.keyboard.press("Enter")
            console.sees(then)

        enter("wrong", "The service does not know that key")
        enter(LINE_KEY, "Use the operator's key")
        enter(KEY, "No models yet")
        assert KEY not in page.url + page.content()
        assert page.evaluate("localStorage.length") == 0

        console.button("Lock").click()
        console.sees("This service needs a key")
        assert page.evaluate("sessionStorage.length") == 0
        enter(KEY, "No models yet")
        server.kill()
        console.sees("The service does not answer")


def test_a_failed_preview_can_be_tried_again(console):
    console.expected = {"502"}
    page = console.page
    page.route("**/previews", lambda route: route.fulfill(status=502, body="<h1>"), times=1)
    page.goto(f"{console.url}/#/models/fruit/tune")
    expect(page.get_by_role("alert")).to_contain_text("failed with status 502")
    console.button("Try again").click()
    console.previewed()
    expect(page.get_by_role("alert")).to_have_count(0)

"""The console as an operator meets it: by roles, labels and text."""

import csv
import re

from playwright.sync_api import expect

from tests.servers import ok

PATIENCE_MS = 90_000


class Console:
    """`faults` gathers page errors, outside requests, and refusals that are not `expected`."""

    def __init__(self, page, url):
        self.page, self.url, self.faults, self.expected = page, url, [], set()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("dialog", lambda dialog: self.faults.append(f"a script ran: {dialog.message}"))
        page.on("console", self._logged)
        page.on("request", self._requested)

    def _logged(self, message):
        refusal = re.match(r"Failed to load resource: .*?(\d{3}|ERR_\w+)", message.text)
        if message.type == "error" and not (refusal and refusal[1] in self.expected):
            self.faults.append(message.text)

    def _requested(self, request):
        if not request.url.removeprefix("blob:").startswith((f"{self.url}/", "data:")):
            self.faults.append(f"a request left the origin: {request.url}")

    def open(self, model_path, view="tune"):
        """`model_path` is the model's path in the API."""
        self.page.goto(f"{self.url}/#{model_path.removeprefix('/v1')}/{view}")
        if view == "tune":
            self.previewed()

    def go(self, view):
        self.page.get_by_role("link", name=view).click()

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def card(self, title):
        return self.page.get_by_role("region", name=title, exact=True)

    def figure(self, title):
        return self.page.get_by_role("group", name=title, exact=True).locator("b")

    def sees(self, text):
        expect(self.page.get_by_text(text).locator("visible=true").first).to_be_visible()

    def previewed(self):
        expect(self.button("Activate…")).to_be_enabled()

    def counts(self):
        """The confusion matrix's cells, row after row."""
        return self.card("Confusion matrix").locator("tbody td > :first-child")

    def confusion(self):
        """The preview's counts."""
        self.previewed()
        return [int(text.replace(",", "")) for text in self.counts().all_inner_texts()]

    def activate(self):
        """Activates the preview, or the stored point if a slow search ends elsewhere."""
        self.button("Activate…").click()
        self.button("Activate").click()
        done = self.page.get_by_text("Activated, and serving now")
        other = self.button("Activate the stored point")
        expect(done.or_(other)).to_be_visible()
        if other.is_visible():
            other.click()
        expect(done).to_be_visible()

    def export(self, title):
        """The path and the rows of a card's CSV file."""
        with self.page.expect_download() as download:
            self.card(title).get_by_role("button", name="Export CSV").click()
        path = download.value.path()
        with path.open(encoding="utf-8-sig", newline="") as file:
            return path, list(csv.reader(file))


def activate(http, model, **request):
    return ok(http.post(f"{model}/operating-points", json=request | {"activate": True}))


def active(http, model):
    return ok(http.get(f"{model}/active"))


def flat(report):
    """A report's counts as `Console.confusion` gives them when nothing is rejected."""
    return [count for row in report["confusion"]["counts"] for count in row]

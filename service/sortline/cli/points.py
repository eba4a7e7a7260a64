"""Commands for stored operating points."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Annotated

from sortline.cli import phrases, point_views
from sortline.cli.options import AcceptNewFeatures, Dataset, Model, Page, Point, argument, option
from sortline.cli.session import Json, Session, given
from sortline.cli.terminal import Block, Table, moment, percent, tell
from sortline.errors import Conflict

PointId = Annotated[str, argument("POINT", "The operating point's id.")]

_SETTINGS = {"lanes": "lanes", "reject_cost": "reject cost", "priors": "priors"}


def points(
    session: Session,
    page: Page,
    model: Model,
    version: Annotated[int | None, option("N", "Only this version's.")] = None,
) -> None:
    """List a model's operating points, the latest first."""
    found = session.get("models", model, "operating-points", version=version, **asdict(page))
    session.show(found, _points)


def show_point(session: Session, model: Model, point: PointId = "active") -> None:
    """Show an operating point; by default the active one."""
    session.show(session.get("models", model, "operating-points", point), point_views.point)


def delete_point(session: Session, model: Model, point: PointId) -> None:
    """Delete an operating point that is not serving."""
    session.delete("models", model, "operating-points", point, what=f"point {point} of {model}")


def activate(
    session: Session, model: Model, point: PointId, accept_new_features: AcceptNewFeatures = False
) -> None:
    """Serve with a stored operating point."""
    old, new = (session.get("models", model, "operating-points", x) for x in ("active", point))
    body = {"operating_point": new["id"], "replaces": old["id"]}
    body["accept_new_features"] = accept_new_features
    entry = session.put("models", model, "active", body=body)
    before = "as it did before" if old["id"] == new["id"] else f"in place of {old['id']}"
    line = f"{model} serves version {new['version']} at point {new['id']}, {before}."
    session.show(entry, lambda _: [line])
    tell_what_was_dropped(old, new)


def rollback(
    session: Session, model: Model, accept_new_features: AcceptNewFeatures = False
) -> None:
    """Undo the latest activation.

    A rollback is an activation too, so a second one undoes the first. To go further back, pick a
    point from `history` and `activate` it.
    """
    latest = session.get("models", model, "history", limit=1)
    if not latest or latest[0]["previous"] is None:
        raise Conflict(f"{model} has served no other point, so there is nothing to roll back to.")
    activate(session, model, latest[0]["previous"], accept_new_features)


def history(session: Session, page: Page, model: Model) -> None:
    """List who activated what and when, the latest first."""
    session.show(session.get("models", model, "history", **asdict(page)), _history)


def evaluate(session: Session, model: Model, dataset: Dataset, point: Point = None) -> None:
    """Measure an operating point on a data set."""
    body = given(dataset=dataset, operating_point=point)
    session.show(session.post("models", model, "evaluations", body=body), point_views.evaluation)


def tell_what_was_dropped(active: Json, point: Json) -> None:
    """Name what the point that was serving has and another lacks, however that came about."""
    old, new = active["request"], point["request"]
    limits = phrases.not_in(old.get("limits") or [], new.get("limits") or [])
    gone = [f"limit {phrases.spelt(limit)}" for limit in limits]
    if point_views.given_costs(old) and not point_views.given_costs(new):
        gone.append("costs")
    gone += [
        words
        for field, words in _SETTINGS.items()
        if old.get(field) not in (None, {}) and new.get(field) in (None, {})
    ]
    if gone:
        tell(f"Note: this point lacks what point {active['id']} has: {'; '.join(gone)}.")


def _points(found: Json) -> Iterator[Block]:
    yield Table(
        ["point", "", ">version", "method", ">loss", ">error", ">reject", ">TVF", "made", "limits"],
        [
            [
                each["id"],
                "active" if each["active"] else "",
                each["version"],
                each["method"],
                f"{each['tuning']['loss']:.4g}",
                *(percent(each["tuning"]["feed"][rate]) for rate in ("error", "reject")),
                f"{each['tuning']['feed']['mean_tvf']:.1f}",
                moment(each["created_at"]),
                ", ".join(map(phrases.spelt, each["request"].get("limits") or ())),
            ]
            for each in found
        ],
        empty="There are no such points.",
    )


def _history(entries: Json) -> Iterator[Block]:
    fields = ("operating_point", "version", "previous", "actor")
    yield Table(
        ["when", "point", ">version", "in place of", "by"],
        [[moment(each["at"]), *(each[field] for field in fields)] for each in entries],
        empty="There are no such activations.",
    )

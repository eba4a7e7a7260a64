"""The tuning options, and the request that they make on top of a stored point's."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

from sortline.cli import phrases
from sortline.cli.documents import read_document
from sortline.cli.files import opened
from sortline.cli.options import FileLayout, Many, Version, flag, option
from sortline.cli.phrases import Limit
from sortline.cli.session import Json, Session, given
from sortline.errors import InvalidInput, suggest

Fields = dict[str, Any]

_EMPTY: Fields = {"costs": None, "limits": [], "lanes": None, "priors": None}
# The service checks a request's fields. These are merged first, so their form is checked here.
_FORMS: dict[str, tuple[Any, str]] = {
    "costs": (dict[str, dict[str, Any]], "{true class: {decision: cost}}"),
    "limits": (list[Limit], "a list, such as [{measure: error, max: 0.01}]"),
    "lanes": (dict[str, list[Any]], "{lane: [class, class]}"),
}


@dataclass(frozen=True)
class Goal:
    cost_sheet: Annotated[
        Path | None, option("FILE", "CSV or Excel: true classes down, decisions across.")
    ] = None
    cost: Annotated[Many, option("TRUE:DECISION=X", "One cost. Repeat for more.")] = None
    diagonal: Annotated[str | None, option("HOW", "A positive diagonal is a cost or gain.")] = None
    reject_cost: Annotated[Many, option("X", "One cost, CLASS=X for each class, or none.")] = None
    tvf_price: Annotated[float | None, option("X", "The cost of one unit of TVF.")] = None
    prior: Annotated[Many, option("CLASS=X", "The feed's mix. Repeat for each class.")] = None
    lane: Annotated[Many, option("LANE=A,B", "A lane's classes. Repeat for each lane.")] = None
    reject_lane: Annotated[str | None, option("LANE", "The lane for rejected rows.")] = None
    min: Annotated[Many, option("LIMIT", "A lower limit, such as purity:apple=98%.")] = None
    max: Annotated[Many, option("LIMIT", "An upper limit, such as error=1%.")] = None
    confidence: Annotated[str | None, option("X", "That limits hold on new rows, or none.")] = None
    method: Annotated[str | None, option("NAME", "auto, thresholds, expected_cost, greedy.")] = None
    time_limit: Annotated[float | None, option("SECONDS", "For the search.")] = None
    request: Annotated[Path | None, option("FILE", "Tuning fields as JSON or YAML.")] = None
    version: Version = None
    based_on: Annotated[str | None, option("ID", "Start from this point, not the active.")] = None
    drop: Annotated[Many, option("WHAT", "Leave its costs, limits, lanes or priors behind.")] = None
    fresh: Annotated[bool, flag("--fresh", "Start from no point, with every default.")] = False


def build_request(session: Session, model: str, goal: Goal, layout: FileLayout) -> Fields:
    """All that the base point has is kept, unless an option replaces or drops it."""
    fields = _changes(session, goal, layout)
    base = session.get("models", model, "operating-points", fields.pop("based_on", "") or "active")
    drop = _dropped(goal)
    kept = {name: value for name, value in base["request"].items() if name not in drop}
    if limits := fields.get("limits"):
        fields["limits"] = _joined(kept.get("limits") or [], limits)
    if goal.lane or goal.reject_lane:
        fields["lanes"] = _with_rejects(fields.get("lanes"), kept.get("lanes"), goal.reject_lane)
    emptied = {name: _EMPTY[name] for name in drop}
    if goal.fresh:
        # A cascade's reject cost is never a default: the service asks for it.
        return emptied | ({} if base["tuning"]["steps"] else {"reject_cost": None}) | fields
    if "costs" in drop and fields.get("costs"):
        # The service would lay the new cells over the base's, so its other fields go in full.
        return kept | {"cost_matrix": None} | emptied | fields
    return {"based_on": base["id"]} | emptied | fields


def _dropped(goal: Goal) -> list[str]:
    names = [name.strip() for entry in goal.drop or () for name in entry.split(",")]
    if unknown := [name for name in names if name not in _EMPTY]:
        raise InvalidInput(f"--drop: there is no {unknown[0]!r}. {suggest(unknown[0], _EMPTY)}")
    return [*_EMPTY] if goal.fresh else names


def _changes(session: Session, goal: Goal, layout: FileLayout) -> Fields:
    """The request file, under the options."""
    fields = _read_request(goal.request) if goal.request else {}
    fields |= given(
        diagonal=goal.diagonal,
        tvf_price=goal.tvf_price,
        priors=goal.prior and phrases.by_name(goal.prior, "--prior"),
        lanes=goal.lane and phrases.lanes(goal.lane),
        method=goal.method,
        time_limit=goal.time_limit,
        version=goal.version,
        based_on=goal.based_on,
    )
    if goal.fresh and fields.get("based_on"):
        raise InvalidInput("--fresh starts from no point, but `based_on` names one. Give just one.")
    if goal.reject_cost:
        fields["reject_cost"] = phrases.reject_cost(goal.reject_cost)
    if goal.confidence:
        fields["confidence"] = phrases.number_or_none(goal.confidence, "--confidence")
    if limits := phrases.limits(goal.min or [], "min") + phrases.limits(goal.max or [], "max"):
        fields["limits"] = _joined(fields.get("limits") or [], limits)
    for cells in (_read_sheet(session, goal.cost_sheet, layout), phrases.costs(goal.cost or [])):
        if cells:
            fields["costs"] = _overlaid(fields.get("costs") or {}, cells)
    return fields


def _read_request(path: Path) -> Fields:
    import msgspec

    fields = read_document(path)
    for name, (form, example) in _FORMS.items():
        try:
            msgspec.convert(fields.get(name), form | None)
        except msgspec.ValidationError as error:
            raise InvalidInput(f"In {path}, write `{name}` as {example}.") from error
    return fields


def _read_sheet(session: Session, path: Path | None, layout: FileLayout) -> Json:
    options = given(**asdict(layout))
    if path is None:
        if options:
            raise InvalidInput(f"--{min(options)} says how to read a --cost-sheet. Give one.")
        return {}
    with opened(path) as file:
        return session.send_file("POST", ("cost-sheets",), file, **options)["costs"]


def _overlaid(old: Fields, new: Fields) -> Fields:
    return old | {true: old.get(true, {}) | row for true, row in new.items()}


def _joined(old: list[Limit], new: list[Limit]) -> list[Limit]:
    """The service replaces limits as a whole. Here each replaces only its own earlier bound."""
    return phrases.not_in(old, new) + new


def _with_rejects(new: Json, old: Json, reject_lane: str | None) -> Fields:
    """Rejects go to `reject_lane`, or else stay in the lane that has them."""
    lanes = new or old
    if not lanes:
        raise InvalidInput("--reject-lane needs lanes. Give every class one with --lane.")
    had = next((lane for lane, members in (old or {}).items() if None in members), None)
    if (lane := reject_lane or had) is None:
        return dict(lanes)
    placed = {name: [each for each in lanes[name] if each is not None] for name in lanes}
    placed[lane] = [*placed.get(lane, []), None]
    return {name: members for name, members in placed.items() if members}

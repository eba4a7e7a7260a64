"""Tuning a stored version, and keeping the points that come of it."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field

from sortline.errors import Conflict, InvalidInput
from sortline.packing import pack, unpack
from sortline.routing.points import Point
from sortline.schema import Request
from sortline.store import models, points
from sortline.store.database import Record, new_id
from sortline.tuning.request import TuningRequest
from sortline.tuning.rows import TuningRows
from sortline.tuning.tune import tune
from sortline.workflows import basing
from sortline.workflows.activation import switch, take_effect
from sortline.workflows.service import Service
from sortline.workflows.setting import Setting
from sortline.workflows.views import Name, OperatingPoint, PointFacts

VersionNumber = Annotated[int, Field(ge=1, lt=2**31)]

_TRIES_ON_A_MOVING_BASE = 5


class Basis(Request):
    """Which version to tune, and which request to start from."""

    based_on: Name | None = None
    """A point's id, or `active`: start from its request, so that changing one cost keeps its
    other costs and its limits."""
    version: Annotated[VersionNumber, Field(strict=True)] | None = None
    """By default, the version that is serving."""


class PointRequest(TuningRequest, Basis):
    """Costs, the feed's mix and limits, from which an operating point is found."""

    activate: Annotated[bool, Field(strict=True)] = False
    """Serve with this point from now on."""
    accept_new_features: Annotated[bool, Field(strict=True)] = False
    """With `activate`: confirms that the line sends this version's features, if those differ."""


@dataclass(frozen=True)
class Problem:
    """A request with its base merged in, and what the search needs from the store."""

    fields: dict[str, Any]
    version: Record
    active: Record
    rows: TuningRows
    starts: tuple[Point, ...]

    def solve(self) -> tuple[PointFacts, Setting]:
        request = TuningRequest.model_validate(self.fields)
        tuned = tune(self.rows, request, starts=self.starts)
        return PointFacts.of(tuned, request, self.rows.tree), Setting.of(tuned)


def pose(service: Service, name: str, request: Basis) -> Problem:
    """Gather what a request with the fields of both `Basis` and `TuningRequest` is about."""
    with service.database.reading() as tx:
        version = models.get_version(tx, name, request.version)
        active = points.get(tx, name, None)
        base = points.get(tx, name, request.based_on) if request.based_on else None
        rows = service.registry.tuning_rows(tx, version["key"])
    fields = request.model_dump(
        mode="json", exclude_unset=True, include={*TuningRequest.model_fields}
    )
    if base is not None:
        fields = basing.based_on(base["info"]["request"], fields)
    if rows.tree.is_cascade:
        basing.require_reject_cost(fields)
    most = service.settings.max_search_seconds
    if "time_limit" not in fields and TuningRequest().time_limit > most:
        fields["time_limit"] = most
    if fields.get("time_limit", 0) > most:
        raise InvalidInput(
            f"time_limit: the most is {most:g} seconds. Lower it, or raise "
            "SORTLINE_MAX_SEARCH_SECONDS."
        )
    known = {each["id"]: each for each in (active, base) if each is not None}.values()
    starts = tuple(
        unpack(each["packed_setting"], Setting).point
        for each in known
        if each["version_key"] == version["key"]
    )
    return Problem(fields, version, active, rows, starts)


def create(service: Service, name: str, request: PointRequest, *, actor: str) -> OperatingPoint:
    """Tune and store. If another activation comes between, start again from that one."""
    with service.heavy_work():
        for _ in range(_TRIES_ON_A_MOVING_BASE):
            if point := _try_to_create(service, name, request, actor):
                return point
    raise Conflict("The active point kept changing during the search. Send the request again.")


def _try_to_create(
    service: Service, name: str, request: PointRequest, actor: str
) -> OperatingPoint | None:
    problem = pose(service, name, request)
    guarded = request.activate and request.based_on is None
    if guarded:
        basing.require_nothing_dropped(problem.active["info"]["request"], problem.fields)
    facts, setting = problem.solve()
    if request.activate and problem.version["key"] != problem.active["version_key"]:
        # A version that cannot serve is never made active.
        with service.database.reading() as tx:
            service.registry.loaded(tx, problem.version["key"])
    point_id = new_id()
    with service.database.writing() as tx:
        if (
            request.activate
            and (active := points.get(tx, name, None))["id"] != problem.active["id"]
        ):
            if request.based_on == "active" or active["version"] != problem.active["version"]:
                return None
            if guarded:
                basing.require_nothing_dropped(active["info"]["request"], problem.fields)
        info = facts.model_dump(mode="json")
        points.add(tx, problem.version, point_id, info=info, packed_setting=pack(setting))
        point = points.get(tx, name, point_id)
        if request.activate:
            switch(tx, point, accept_new_features=request.accept_new_features, actor=actor)
    if request.activate:
        take_effect(service, name, point_id, actor=actor)
    return OperatingPoint.stored(point).model_copy(update={"active": request.activate})


def get(service: Service, name: str, point_id: str | None) -> OperatingPoint:
    with service.database.reading() as tx:
        return OperatingPoint.stored(points.get(tx, name, point_id))


def newest(
    service: Service, name: str, *, version: int | None, limit: int, offset: int
) -> list[OperatingPoint]:
    with service.database.reading() as tx:
        models.get_version(tx, name, version)
        found = points.newest(tx, name, version=version, limit=limit, offset=offset)
    return [OperatingPoint.stored(point) for point in found]


def delete(service: Service, name: str, point_id: str) -> None:
    with service.database.writing() as tx:
        points.delete(tx, name, point_id)
    service.registry.sync()

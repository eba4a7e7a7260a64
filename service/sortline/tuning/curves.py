"""Trade-off curves whose every point is a tuning request.

A curve starts at the request's own optimum. Towards one end a limit on one of its measures
tightens, and towards the other a limit on the other. Each new point goes into the widest gap.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator
from typing_extensions import TypeAliasType

from sortline.errors import UnmetLimit
from sortline.schema import Answer, Label
from sortline.tuning.budget import Budget
from sortline.tuning.estimate import Estimate
from sortline.tuning.goal import resolve
from sortline.tuning.methods import SearchMethod
from sortline.tuning.report import FeedMeasures
from sortline.tuning.request import MOST_LIMITS, Limit, Measure, TuningFields, TuningRequest
from sortline.tuning.rows import TuningRows
from sortline.tuning.tune import tune

CurveKind = TypeAliasType("CurveKind", Literal["purity_yield", "error_reject", "loss_tvf"])

_AXES: dict[CurveKind, tuple[Measure, Measure | Literal["loss"]]] = {
    "purity_yield": ("yield", "purity"),
    "error_reject": ("reject", "error"),
    "loss_tvf": ("tvf", "loss"),
}
_TRIES_A_POINT = 2
_TIME_LIMITS = 10
_LATE = f"The curve stopped at {_TIME_LIMITS} times time_limit. Raise that for more points."


class CurveRequest(TuningRequest):
    """A tuning request, and the trade-off to show around it. Each point has `time_limit`, and the
    whole curve ten times that."""

    kind: CurveKind
    of: Label | None = None
    """The class or lane of a `purity_yield` curve."""
    points: Annotated[int, Field(strict=True, ge=2, le=50)] = 12
    """The most points to return. There are fewer when the rows allow no more distinct ones."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.kind == "purity_yield" and self.of is None:
            raise ValueError("A purity_yield curve needs 'of'. Name a class or lane.")
        if self.kind != "purity_yield" and self.of is not None:
            raise ValueError(f"A curve of kind {self.kind} has no 'of'. Leave it out.")
        if len(self.limits or ()) >= MOST_LIMITS:
            raise ValueError(f"A curve adds a limit of its own. Give fewer than {MOST_LIMITS}.")
        return self


class CurvePoint(Answer):
    x: float
    y: float
    loss: float
    measures: FeedMeasures
    estimate: Estimate | None
    """The loss to expect on new rows."""
    request: TuningFields
    """Post this to the tuning route to get, and activate, this very point."""


class Curve(Answer):
    """Points by rising `x`. None is worse than another in both measures."""

    kind: CurveKind
    of: str | None
    x: str
    """The measure on the x axis."""
    y: str
    method: SearchMethod
    measured_on: Literal["tuning_rows"]
    """The figures are those of a point's `tuning.feed`: from the tuning rows, not held-out ones."""
    confidence: float | None
    """That at which each point's limits are certified, the curve's own limit included."""
    points: list[CurvePoint]
    notes: list[str]
    """Says so if time ran out before the curve was complete."""


@dataclass(frozen=True)
class _Stop:
    """A place on one arm of a curve. There is no `point` if the limit was refused."""

    level: float
    point: CurvePoint | None
    instead: float | None = None
    """The best level that the refusal knows of."""


def curve(rows: TuningRows, request: CurveRequest, *, seed: int = 0) -> Curve:
    sweep = _Sweep(rows, request, seed)
    x, y = _AXES[request.kind]
    arms = {measure: sweep.arm(measure) for measure in (x, y) if measure != "loss"}
    for _ in range(_TRIES_A_POINT * request.points):
        points = sweep.undominated()
        gaps = [
            (_width(near, far, points, abs(arm[-1].level - arm[0].level)), measure, at)
            for measure, arm in arms.items()
            for at, (near, far) in enumerate(pairwise(arm))
        ]
        width, measure, at = max(gaps, default=(0.0, x, 0))
        if len(points) >= request.points or width <= 0 or sweep.late:
            break
        near, far = arms[measure][at : at + 2]
        arms[measure].insert(at + 1, sweep.stop(measure, (near.level + far.level) / 2))
    points = sweep.undominated()
    kept = np.unique(np.linspace(0, len(points) - 1, request.points).round().astype(int))
    return Curve(
        kind=request.kind,
        of=request.of,
        x=x,
        y=y,
        method=sweep.method,
        measured_on="tuning_rows",
        confidence=sweep.base.confidence,
        points=[points[at] for at in kept],
        notes=[_LATE] if sweep.late else [],
    )


class _Sweep:
    """Tunes the points of one curve, all by the method of its middle point, and keeps them."""

    def __init__(self, rows: TuningRows, request: CurveRequest, seed: int) -> None:
        self.rows, self.request, self.seed = rows, request, seed
        # The last point to start still has its whole time_limit, so that its request repeats it.
        self._starts = Budget.of_seconds((_TIME_LIMITS - 1) * request.time_limit)
        self.late = False
        self.base = _base(rows, request)
        self.points: list[CurvePoint] = []
        # A limit that binds nothing puts the middle point, too, beyond the reach of whichever
        # point is active when its request is posted.
        slack = self._limit(_AXES[request.kind][0], self._range(_AXES[request.kind][0])[0])
        self.method: SearchMethod
        self.middle = self._point(self._with(slack))
        if request.method == "auto":
            self.base, self.points = self.base.model_copy(update={"method": self.method}), []
            self.middle = self._point(self._with(slack))

    def arm(self, measure: Measure) -> list[_Stop]:
        """The middle point, and the end at which the measure is as good as it gets."""
        ideal = self._range(measure)[1]
        start = self._measure(measure, self.middle.measures, self.middle.loss)
        start = self._range(measure)[0] if start is None else start
        stops = [_Stop(start, self.middle)]
        if start == ideal:
            return stops
        end = self.stop(measure, ideal)
        return [*stops, end if end.instead is None else self.stop(measure, end.instead)]

    def stop(self, measure: Measure, level: float) -> _Stop:
        self.late = not self._starts.seconds_left
        if self.late:
            return _Stop(level, None)
        limit = self._limit(measure, level)
        try:
            return _Stop(level, self._point(self._with(limit), advise=False))
        except UnmetLimit as refusal:
            own = refusal.limit == limit.model_dump(exclude_none=True)
            return _Stop(level, None, refusal.best_reachable if own else None)

    def undominated(self) -> list[CurvePoint]:
        sign = -1 if self.request.kind == "purity_yield" else 1
        kept: list[CurvePoint] = []
        for point in sorted(self.points, key=lambda each: (sign * each.x, sign * each.y)):
            if not kept or sign * point.y < sign * kept[-1].y:
                kept.append(point)
        return kept[::sign]

    def _range(self, measure: Measure) -> tuple[float, float]:
        """The measure's worst and best values."""
        if measure == "tvf":
            return self.rows.tree.tvf_range[::-1]
        return (0.0, 1.0) if self.request.kind == "purity_yield" else (1.0, 0.0)

    def _limit(self, measure: Measure, level: float) -> Limit:
        fields = {"of": self.request.of, "min": level} if self.request.of else {"max": level}
        return Limit.model_validate({"measure": measure, **fields})

    def _with(self, limit: Limit) -> TuningRequest:
        return self.base.model_copy(update={"limits": [*(self.base.limits or ()), limit]})

    def _point(self, request: TuningRequest, *, advise: bool = True) -> CurvePoint:
        summary = tune(self.rows, request, seed=self.seed, advise=advise).summary
        self.method, result = summary.method, summary.tuning
        x, y = (self._measure(each, result.feed, result.loss) for each in _AXES[self.request.kind])
        point = CurvePoint(
            x=x or 0.0,
            y=y or 0.0,
            loss=result.loss,
            measures=result.feed,
            estimate=summary.estimate,
            request=request.model_dump(mode="json", exclude_unset=True),
        )
        if y is not None:
            self.points.append(point)
        return point

    def _measure(self, measure: str, feed: FeedMeasures, loss: float) -> float | None:
        if (name := self.request.of) is not None:
            quality = (feed.classes | (feed.lanes or {}))[name]
            return quality.purity if measure == "purity" else quality.yield_
        return {"error": feed.error, "reject": feed.reject, "tvf": feed.mean_tvf, "loss": loss}[
            measure
        ]


def _base(rows: TuningRows, request: CurveRequest) -> TuningRequest:
    """The tuning request that every point adds its limit to."""
    given = request.model_fields_set & TuningRequest.model_fields.keys()
    fields = request.model_dump(include=given, exclude_unset=True)
    goal = resolve(TuningRequest.model_validate(fields), rows)
    if request.of is not None:
        goal.names.true_classes(request.of, "of")
    fields["reject_cost"] = request.reject_cost
    if request.kind == "error_reject" and request.reject_cost is None:
        # As dear as the worst error, so that only the limit on errors makes rejects.
        fields["reject_cost"] = float(goal.objective.costs[:, :-1].max())
    if request.kind == "loss_tvf":
        fields["tvf_price"] = 0.0
    if not request.limits and "confidence" not in given:
        fields["confidence"] = None
    return TuningRequest.model_validate(fields)


def _width(near: _Stop, far: _Stop, points: list[CurvePoint], arm: float) -> float:
    """The distance between two stops, as a share of the curve's extent.

    An arm, whose levels span `arm`, may cross the whole chart before it is refused. So the gap
    before a refusal counts as its share of those levels, in both measures.
    """
    if near.point is None or near.level == far.level:
        return 0.0
    if far.point is None:
        return 2 * abs(far.level - near.level) / arm
    places = np.array([[each.x, each.y] for each in (near.point, far.point, *points)])
    extent = np.ptp(places, axis=0)
    return float(np.hypot(*((places[0] - places[1]) / np.where(extent > 0, extent, 1.0))))

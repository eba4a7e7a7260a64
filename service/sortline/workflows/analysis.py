"""Looking before switching: previews, curves, evaluations, comparisons and ROCs."""

from typing import Annotated

import numpy as np
from pydantic import Field

from sortline.errors import InvalidInput, NotFound, suggest
from sortline.packing import unpack
from sortline.routing.per_node import PerNodePoint
from sortline.schema import Answer, Label, Number, Request
from sortline.store import models, points
from sortline.tuning.curves import Curve, CurveRequest, curve
from sortline.tuning.estimate import Difference, difference
from sortline.tuning.feed_mix import FeedMix, estimate_mix
from sortline.tuning.report import Report, report
from sortline.tuning.request import NonNegative, TuningRequest
from sortline.tuning.roc import Roc, RocPoint, roc, roc_position
from sortline.tuning.rows import TuningRows
from sortline.workflows.points import Basis, pose
from sortline.workflows.service import Service
from sortline.workflows.serving import Serving
from sortline.workflows.setting import Setting
from sortline.workflows.uploads import load_dataset
from sortline.workflows.views import Name, PointFacts


class PreviewRequest(TuningRequest, Basis):
    """A tuning request whose point is shown and not stored."""

    rows: Annotated[list[list[Number]], Field(max_length=40_000)] | None = None
    """Rows to decide under that point, in the order of the version's features."""


class PointPreview(PointFacts):
    version: int
    active: Report | None
    """The active point on the same tuning rows, under this request's costs and priors; `null` if
    it belongs to another version."""
    roc_positions: dict[str, RocPoint] | None
    """Where each node's rule stands on its ROC; `null` for routing by expected cost."""
    decisions: list[str | None] | None
    """The decisions for `rows`."""


class TradeOffRequest(CurveRequest, Basis):
    """A tuning request, and the two measures to trade against each other."""


class TradeOff(Curve):
    version: int
    """Send it with a point's `request` to store or activate that point."""


class EvaluationRequest(Request):
    dataset: Name
    operating_point: Name | None = None
    """By default, the active one."""


class PointComparisonRequest(Request):
    operating_point: Name
    """The candidate, whose costs and priors judge both points."""
    against: Name = "active"
    dataset: Name | None = None
    """By default the tuning rows, which flatter both points and need them to share a version."""


class PointComparison(Answer):
    candidate: Report
    against: Report
    difference: Difference
    """The candidate's loss less the other's, paired row by row. Below 0 favours the candidate."""
    changed: float
    """The share of rows whose decision differs."""


class FeedMixRequest(Request):
    """Counts of a line's decisions, as the usage route gives them."""

    decisions: dict[Label, NonNegative]
    unsure: NonNegative = 0
    """How many rows were rejected as unsure."""
    operating_point: Name | None = None
    """The point that made these decisions. By default, the active one."""


class RocQuery(Request):
    max_points: Annotated[int, Field(ge=2, le=1_000_000)] = 20_000
    """A curve with more points is thinned evenly, and keeps both ends."""
    operating_point: Name | None = None
    """The point to mark. By default, the active one."""


class NodeRoc(Roc):
    current: RocPoint | None
    """Where the marked point stands; `null` for expected cost, or for another version's."""


def preview(service: Service, name: str, request: PreviewRequest) -> PointPreview:
    with service.heavy_work():
        problem = pose(service, name, request)
        rows, tree = problem.rows, problem.rows.tree
        if any(len(row) != len(tree.features) for row in request.rows or ()):
            raise InvalidInput(f"rows: each row needs the model's {len(tree.features)} features.")
        facts, setting = problem.solve()
        active = decisions = None
        if problem.active["version_key"] == problem.version["key"]:
            routes = rows.route(unpack(problem.active["packed_setting"], Setting).point)
            active = report(
                tree, setting.objective, setting.names(tree), rows.labels, rows.mass, routes
            )
        if request.rows:
            with service.database.reading() as tx:
                loaded = service.registry.loaded(tx, problem.version["key"])
            serving = Serving(name, problem.version["version"], "", loaded, setting)
            decisions = [
                serving.decisions[to] for to in serving.predict(np.array(request.rows)).outcomes
            ]
        positions = {node.name: _position(rows, at, setting) for at, node in enumerate(tree.nodes)}
        return PointPreview(
            **dict(facts),
            version=problem.version["version"],
            active=active,
            roc_positions=positions if facts.rules else None,
            decisions=decisions,
        )


def trade_off(service: Service, name: str, request: TradeOffRequest) -> TradeOff:
    own = CurveRequest.model_fields.keys() - TuningRequest.model_fields.keys()
    with service.heavy_work():
        problem = pose(service, name, request)
        fields = problem.fields | request.model_dump(exclude_unset=True, include=own)
        traced = curve(problem.rows, CurveRequest.model_validate(fields))
    return TradeOff(**dict(traced), version=problem.version["version"])


def evaluate(service: Service, name: str, request: EvaluationRequest) -> Report:
    """Run a data set through the very code that serves."""
    with service.heavy_work():
        serving = service.registry.load(name, request.operating_point)
        tree, setting = serving.tree, serving.setting
        rows = load_dataset(service, request.dataset).aligned(tree.features, tree.classes)
        routes = serving.predict(rows.values)
        return report(tree, setting.objective, setting.names(tree), rows.labels, rows.mass, routes)


def compare(service: Service, name: str, request: PointComparisonRequest) -> PointComparison:
    with service.heavy_work():
        pair = [
            service.registry.load(name, each) for each in (request.operating_point, request.against)
        ]
        tree, setting = pair[0].tree, pair[0].setting
        if tree.classes != pair[1].tree.classes:
            raise InvalidInput("The two points have different classes. Evaluate each by itself.")
        if request.dataset is not None:
            dataset = load_dataset(service, request.dataset)
            aligned = [dataset.aligned(each.tree.features, tree.classes) for each in pair]
            labels, mass = aligned[0].labels, aligned[0].mass
            routes = [each.predict(own.values) for each, own in zip(pair, aligned, strict=True)]
        elif pair[0].version == pair[1].version:
            rows = _tuning_rows(service, pair[0])
            labels, mass = rows.labels, rows.mass
            routes = [rows.route(each.setting.point) for each in pair]
        else:
            raise InvalidInput("dataset: points of different versions need one to be compared on.")
        candidate, against = (
            report(each.tree, setting.objective, setting.names(tree), labels, mass, own)
            for each, own in zip(pair, routes, strict=True)
        )
        return PointComparison(
            candidate=candidate,
            against=against,
            difference=difference(labels, mass, setting.objective, *routes),
            changed=float(np.mean(routes[0].outcomes != routes[1].outcomes)),
        )


def feed_mix(service: Service, name: str, request: FeedMixRequest) -> FeedMix:
    with service.heavy_work():
        serving = service.registry.load(name, request.operating_point)
        counts: dict[str | None, float] = {None: request.unsure}
        counts.update(request.decisions.items())
        return estimate_mix(_tuning_rows(service, serving), serving.setting.point, counts)


def node_roc(service: Service, name: str, version: int, node: str, query: RocQuery) -> NodeRoc:
    with service.heavy_work():
        with service.database.reading() as tx:
            key = models.get_version(tx, name, version)["key"]
            rows = service.registry.tuning_rows(tx, key)
            marked = points.get(tx, name, query.operating_point)
        names = [each.name for each in rows.tree.nodes]
        if node not in names:
            raise NotFound(f"Version {version} has no node {node!r}. {suggest(node, names)}")
        index, current = names.index(node), None
        if marked["version_key"] == key:
            current = _position(rows, index, unpack(marked["packed_setting"], Setting))
        return NodeRoc(**dict(roc(rows, index, max_points=query.max_points)), current=current)


def _position(rows: TuningRows, node: int, setting: Setting) -> RocPoint | None:
    point = setting.point
    return roc_position(rows, node, point.nodes[node]) if isinstance(point, PerNodePoint) else None


def _tuning_rows(service: Service, serving: Serving) -> TuningRows:
    with service.database.reading() as tx:
        return service.registry.tuning_rows(tx, serving.loaded.key)

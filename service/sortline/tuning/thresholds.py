"""The best per-node point."""

from collections.abc import Sequence

from sortline.routing.per_node import PerNodePoint
from sortline.tuning.descent import descend
from sortline.tuning.greedy import greedy_setting
from sortline.tuning.objective import Objective
from sortline.tuning.rows import TuningRows
from sortline.tuning.search import Budget, Found, Meter
from sortline.tuning.tariff import Tariff


def best_thresholds(
    rows: TuningRows,
    objective: Objective,
    *,
    budget: Budget,
    starts: Sequence[PerNodePoint] = (),
    seed: int = 0,
    prove: bool = True,
) -> Found:
    """The best of the descents from the untuned point, from `starts` and from Algorithm 1."""
    meter = Meter(budget)
    tariff = Tariff.of(rows, objective)
    switches = tariff.switches
    points = dict.fromkeys([*starts, PerNodePoint.untuned(rows.tree)])
    settings = [descend(tariff, switches.setting(point), meter) for point in points]
    if prove:
        settings.append(greedy_setting(tariff, meter, seed))
    point = switches.point(min(settings, key=tariff.total))
    loss = objective.loss(rows.labels, rows.mass, rows.route(point))
    return Found(point, loss, lower_bound=min(loss, tariff.floor))

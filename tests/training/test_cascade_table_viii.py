"""The cascade paper's twelve cost reductions, from its first-step reject rates and real routing."""

import numpy as np
import pytest

from sortline.routing.per_node import NodePoint, PerNodePoint
from sortline.routing.routes import reduction_percent
from sortline.tuning.rows import TuningRows
from tests.trees import cascade_tree

# Features (Table I), members and features a member (Table V for subspaces), and Table VIII's
# first-step reject rate and cost reduction in percent.
TABLE_VIII = {
    "LD": (6, 10, 6, 93.06, -3.06),
    "HB": (3, 10, 3, 89.54, 0.46),
    "BD": (4, 6, 2, 97.59, -30.92),
    "PD": (8, 10, 8, 90.89, -0.89),
    "VE": (18, 10, 18, 44.92, 45.08),
    "SO": (60, 10, 60, 49.04, 40.96),
    "IO": (34, 10, 8, 44.32, 13.18),
    "FS": (1352, 10, 1352, 46.52, 43.48),
    "WI": (13, 10, 13, 0.0, 90.00),
    "WC": (30, 10, 30, 5.96, 84.04),
    "IS": (19, 10, 19, 17.38, 72.62),
    "IR": (4, 10, 4, 5.33, 84.67),
}


@pytest.mark.parametrize("name", TABLE_VIII)
def test_cost_reduction(name):
    features, members, subspace, rejected, reduction = TABLE_VIII[name]
    tree = cascade_tree(2, first_tvf=features, second_tvf=members * subspace)
    count = 10_000
    first = np.where(np.arange(count) < round(100 * rejected), 0.0, 5.0)[:, None]
    rows = TuningRows(tree, np.ones(count, dtype=np.int64), (first, first), "held_out")

    routes = rows.route(PerNodePoint((NodePoint(threshold=1.0, gate=-1.0), NodePoint())))

    found = reduction_percent(routes.tvf.sum(), count * tree.baseline_tvf)
    assert found == pytest.approx(reduction, abs=0.005)

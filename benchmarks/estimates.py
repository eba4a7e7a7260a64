"""How often an estimate's interval covers the true loss, over simulated draws of tuning rows.

python -m benchmarks.estimates

Each draw is calibrated and tuned afresh. The truth is the point's loss on many new rows.
"""

import argparse
from dataclasses import dataclass, field

import msgspec
import numpy as np

from benchmarks import markdown
from sortline.tuning.calibrate import calibrated
from sortline.tuning.request import TuningRequest
from sortline.tuning.tune import tune
from tests.trees import cascade_tree, fruit_tree, random_tree, simulated_rows

TRUE_ROWS = 60_000
DEAR = {"banana": {"lemon": 5, "outlier": 5}, "outlier": {"apple": 20}}


@dataclass(frozen=True)
class Setting:
    name: str
    tree: object
    rows: int
    separation: float = 2.0
    request: dict = field(default_factory=dict)


SETTINGS = (
    Setting("Fruit's tree, dear errors", fruit_tree(), 2000, request={"costs": DEAR}),
    Setting("the same, few rows", fruit_tree(), 200, request={"costs": DEAR}),
    Setting("the same, rare errors", fruit_tree(), 1000, 4.0, {"costs": DEAR}),
    Setting(
        "seven classes, other priors",
        random_tree(np.random.default_rng(0), 7, widest=3),
        1500,
        request={"priors": {f"c{at}": 1 + at**2 for at in range(7)}},
    ),
    Setting(
        "cascade, priced TVF", cascade_tree(), 1000, 2.0, {"reject_cost": 0.3, "tvf_price": 1e-3}
    ),
)


def coverage(setting, method, draws, rng):
    """The shares of draws whose truth is inside, below and above, and the mean estimate ÷ truth."""
    new = simulated_rows(setting.tree, TRUE_ROWS, rng, separation=setting.separation)
    request, found = TuningRequest(method=method, **setting.request), []
    for _ in range(draws):
        rows = simulated_rows(setting.tree, setting.rows, rng, separation=setting.separation)
        rows = calibrated(rows)
        tuned = tune(rows, request)
        routes = msgspec.structs.replace(new, tree=rows.tree).route(tuned.point)
        estimate = tuned.summary.estimate
        truth = tuned.goal.objective.loss(new.labels, None, routes)
        found.append((truth, estimate.low, estimate.loss, estimate.high))
    truth, low, loss, high = np.array(found).T
    below, above = np.mean(truth < low), np.mean(truth > high)
    return 1 - below - above, below, above, loss.mean() / truth.mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--methods", nargs="+", default=["thresholds", "expected_cost"])
    options = parser.parse_args()
    columns = ["setting", "rows", "method", "covered", "truth below", "truth above"]
    markdown.header(*columns, "estimate ÷ truth")
    for at, setting in enumerate(SETTINGS):
        for method in options.methods:
            rng = np.random.default_rng([options.seed, at])
            *shares, ratio = coverage(setting, method, options.draws, rng)
            cells = [setting.name, setting.rows, f"`{method}`", *(f"{s:.1%}" for s in shares)]
            markdown.line(*cells, f"{ratio:.2f}")


if __name__ == "__main__":
    main()

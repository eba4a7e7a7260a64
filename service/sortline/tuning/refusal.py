"""Why a limit is refused, how near one can come, and what to do about it."""

import math
from collections.abc import Sequence

import numpy as np

from sortline.errors import UnmetLimit, listing
from sortline.tuning.bounds import Sample
from sortline.tuning.constraints import Constraint
from sortline.tuning.objective import Objective
from sortline.tuning.on_rows import OnRows
from sortline.tuning.rows import TuningRows

_HALVINGS = 6
_UNCHECKED = 'set "confidence" to null to check only the tuning rows'


def require_rows(
    constraints: Sequence[Constraint], rows: TuningRows, objective: Objective, *, certify: bool
) -> None:
    """Refuse a limit that rests on a class of which the rows say nothing."""
    classes = rows.tree.classes
    seen = {classes[at] for at in np.flatnonzero(np.bincount(rows.labels))}
    fed = {name for name, prior in zip(classes, objective.priors, strict=True) if prior > 0}
    for each in constraints:
        counted = [name for name, row in zip(classes, each.counted, strict=True) if row.any()]
        if not seen & fed & set(counted):
            cause = f"cannot be measured: the feed has no tuning row of {listing(counted)}"
            raise _unmet(each, f"{cause}. Add such rows, and give them a positive prior.", None)
        if certify and (unseen := [name for name in counted if name in fed - seen]):
            cause = f"cannot be certified: {listing(unseen)} has a prior but no tuning rows"
            raise _unmet(
                each, f"{cause}. Add such rows, set that prior to 0, or {_UNCHECKED}.", None
            )
    if certify and rows.provenance == "reused":
        raise _unmet(
            constraints[0],
            "cannot be certified, because the nodes were fitted on the tuning rows. Train with "
            f"cross-fitting or a separate tuning_dataset, or {_UNCHECKED}.",
            None,
        )


def unreachable(search: OnRows) -> UnmetLimit:
    """Blame the first limit that cannot be met along with those before it."""
    constraints = search.frontier.constraints
    count = 0
    while count < len(constraints) - 1 and _reaches(search, constraints[: count + 1]):
        count += 1
    blamed, others = constraints[count], constraints[:count]
    best, wanted = _best_value(search, blamed, others), blamed.limit.bound
    for _ in range(_HALVINGS):
        middle = (wanted + (blamed.measure(1.0) if best is None else best)) / 2
        if not _reaches(search, [*others, blamed.moved_to(middle)]):
            wanted = middle
        best = _best_value(search, blamed, others)
    company = " along with the limits before it" if others else ""
    nearest = "No point gives it a value" if best is None else f"The best reachable is {best:.6g}"
    remedies = [f"loosen {'one of them' if others else 'it'}", *_remedies(search, blamed)]
    return _unmet(
        blamed,
        f"cannot be met on the tuning rows{company}. {nearest}. {_either(remedies)}",
        best,
    )


def uncertified(
    blamed: Constraint,
    sample: Sample,
    flawless: Sample,
    *,
    confidence: float,
    risk: float,
    rows: int,
) -> UnmetLimit:
    """`sample` is what the checking rows show at the safest point, whose p-value had to reach
    `risk`. `rows` counts the rows that were searched too."""
    least, likely = (each.growth_needed(blamed.allowed, 1 - risk) for each in (flawless, sample))
    best = blamed.measure(sample.upper_bound(1 - risk))
    cause = f"cannot be certified at {100 * confidence:g}% confidence with {rows} tuning rows."
    if sample.mean is not None:
        cause += (
            f" The safest point measures {blamed.measure(sample.mean):.6g}, and the best that can"
            f" be certified is {best:.6g}."
        )
    needed = None
    if least is None:
        cause += " No number of rows can show that something never happens."
    elif least > 1:
        needed = max(math.ceil(rows * least), rows + 1)
        cause += f" Even if no row goes wrong, it takes {needed} rows."
    elif likely is not None:
        needed = max(math.ceil(rows * likely), rows + 1)
        cause += f" It takes about {needed} rows like these."
    remedies = [*["add tuning rows"] * (least is not None), "loosen the limit", _UNCHECKED]
    best_reachable = None if sample.mean is None else best
    return _unmet(blamed, f"{cause} {_either(remedies)}", best_reachable, needed)


def _reaches(search: OnRows, constraints: Sequence[Constraint]) -> bool:
    if search.best(constraints) is None and search.frontier.budget.seconds_left:
        search.reach(constraints)
    return search.best(constraints) is not None


def _best_value(search: OnRows, blamed: Constraint, others: Sequence[Constraint]) -> float | None:
    met = [trial for trial in search.trials if all(each.is_met(trial) for each in others)]
    values = [value for trial in met if (value := blamed.value(trial)) is not None]
    return (min if blamed.is_upper else max)(values, default=None)


def _remedies(search: OnRows, blamed: Constraint) -> list[str]:
    remedies = []
    helps = ("error", "reliability") if blamed.limit.measure != "reject" else ("reject",)
    if not search.frontier.objective.may_reject and blamed.limit.measure in helps:
        remedies.append("set reject_cost, so that unsure rows can be rejected")
    if not search.frontier.budget.seconds_left:
        remedies.append("raise time_limit, which ended the search")
    return remedies


def _either(remedies: list[str]) -> str:
    sentence = ", or ".join(remedies)
    return f"{sentence[0].upper()}{sentence[1:]}."


def _unmet(
    constraint: Constraint, cause: str, best: float | None, rows_needed: int | None = None
) -> UnmetLimit:
    message = f"limits.{constraint.position}: {constraint} {cause}"
    return UnmetLimit(message, constraint.limit.model_dump(exclude_none=True), best, rows_needed)

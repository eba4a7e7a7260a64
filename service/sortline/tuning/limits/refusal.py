"""Why a limit is refused, how near one can come, and what to do about it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sortline.errors import UnmetLimit, listing
from sortline.tuning.limits.bounds import Sample
from sortline.tuning.limits.certify import Tested
from sortline.tuning.limits.constraints import Constraint
from sortline.tuning.limits.nearest import Nearest
from sortline.tuning.limits.on_rows import OnRows
from sortline.tuning.limits.task import Task
from sortline.tuning.methods import SearchMethod, other_kind
from sortline.tuning.objective import Objective
from sortline.tuning.rows import TuningRows

_HALVINGS = 6
_TELLING_SHARE = 0.1
"""A point that leaves less than this share of the rows that could count says little of a limit."""
_UNCHECKED = 'set "confidence" to null to check only the tuning rows'


@dataclass(frozen=True)
class Refusal:
    blamed: Constraint
    cause: str
    remedies: tuple[str, ...]
    on_rows: float | None = None
    """The best value on the tuning rows, if the limit is not met even there."""
    floor: float = 0.0
    """No less harm than this can be granted."""
    rows_needed: int | None = None
    certifiable: float | None = None
    """The bound that the safest point has, if it passes all the other limits."""

    def error(self, nearest: Nearest | None, *, certified: bool) -> UnmetLimit:
        cause = self.cause
        if nearest is not None:
            subject = "Without the other limits, the" if nearest.alone else "The"
            verb = "that can be certified" if certified else "reachable"
            verb = "found within time_limit" if nearest.hurried else verb
            cause += f" {subject} best {verb} is {nearest.bound:.12g}."
        best = None if nearest is None else nearest.bound
        return _unmet(self.blamed, f"{cause} {_either(self.remedies)}", best, self.rows_needed)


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


def unreachable(search: OnRows) -> Refusal | None:
    """Blame the first limit that cannot be met along with those before it. `None` if, in looking
    for the best value, the search has met them all."""
    constraints = search.frontier.constraints
    for count, blamed in enumerate(constraints):
        others = constraints[:count]
        if blamed is not constraints[-1] and _reaches(search, [*others, blamed]):
            continue
        best = _approach(search, blamed, others)
        if search.best([*others, blamed]) is not None:
            continue
        company = " along with the limits before it" if others else ""
        cause = f"cannot be met on the tuning rows{company}"
        cause += ", where no point gives it a value." if best is None else "."
        remedies = (f"loosen {'one of them' if others else 'it'}", *_remedies(search, blamed))
        if others and "search" in search.frontier.budget.skimped:
            best = None  # So far, the only point that meets the others may reject every row.
        floor = 0.0 if best is None else float(blamed.harm(np.array(best)))
        return Refusal(blamed, cause, remedies, best, floor)
    return None


def failed_check(task: Task, tested: Tested, *, look_on_rows: bool) -> Refusal:
    """Too few rows are one cause. A limit that the rows themselves break is another."""
    step, limits, count = tested.step, task.limits, len(task.rows)
    samples, p_values, refusal = step.checked.samples, step.checked.p_values, None
    means = [1.0 if sample.mean is None else sample.mean for sample in samples]
    if look_on_rows and any(mean > each.allowed for mean, each in zip(means, limits, strict=True)):
        search = OnRows.of(task, tested.choice.method)
        refusal = None if search.meet(task.budget) else unreachable(search)
    if refusal is None:
        worst = int(np.argmax(p_values))
        refusal = uncertified(
            limits[worst],
            samples[worst],
            tested.evidence.flawless(limits[worst]),
            confidence=task.confidence,
            rows=count,
            method=tested.choice.method if len(task.rows.tree.nodes) > 1 else None,
        )
        if sum(each > step.risk for each in p_values) == 1:
            bound = limits[worst].measure(samples[worst].upper_bound(1 - step.risk))
            refusal = replace(refusal, certifiable=bound)
    elif refusal.on_rows is not None:
        best = f"The best on those rows is {refusal.on_rows:.6g}."
        refusal = replace(refusal, cause=f"{refusal.cause} {best}")
    sample, flawless = samples[refusal.blamed.position], tested.evidence.flawless(refusal.blamed)
    return with_rows_needed(refusal, sample, flawless, risk=step.risk, rows=count)


def uncertified(
    blamed: Constraint,
    sample: Sample,
    flawless: Sample,
    *,
    confidence: float,
    rows: int,
    method: SearchMethod | None,
) -> Refusal:
    """`sample` is what the checking rows show at the safest point. `rows` counts the rows that
    were searched too. `method` is the one that was tried, if another may do better."""
    cause = f"cannot be certified at {100 * confidence:g}% confidence with {rows} tuning rows."
    if sample.mean is not None and _is_telling(sample, flawless):
        cause += f" The safest point measures {blamed.measure(sample.mean):.6g}."
    else:
        cause += " The safest point leaves almost no rows to measure it on."
    remedies = [*["add tuning rows"] * (blamed.allowed > 0), "loosen the limit", _UNCHECKED]
    if method is not None and blamed.allowed > 0:
        remedies.insert(-1, f'try "method": "{other_kind(method)}"')
    return Refusal(blamed, cause, tuple(remedies))


def with_rows_needed(
    refusal: Refusal, sample: Sample, flawless: Sample, *, risk: float, rows: int
) -> Refusal:
    """Add how many rows it takes for a p-value of `risk`, where these are too few."""
    allowed, needed, words = refusal.blamed.allowed, None, ""
    least, likely = (each.growth_needed(allowed, 1 - risk) for each in (flawless, sample))
    if least is None:
        words = " No number of rows can show that something never happens." * (allowed == 0)
    elif least > 1:
        needed = max(math.ceil(rows * least), rows + 1)
        words = f" Even if no row goes wrong, it takes {needed} rows to certify."
    elif likely is not None and likely > 1 and _is_telling(sample, flawless):
        needed = max(math.ceil(rows * likely), rows + 1)
        words = f" It takes about {needed} rows like these."
    floor = max(refusal.floor, flawless.upper_bound(1 - risk))
    return replace(refusal, cause=refusal.cause + words, floor=floor, rows_needed=needed)


def _is_telling(sample: Sample, flawless: Sample) -> bool:
    return bool(sample.weights.sum() >= _TELLING_SHARE * flawless.weights.sum())


def _approach(search: OnRows, blamed: Constraint, others: Sequence[Constraint]) -> float | None:
    best, wanted = _best_value(search, blamed, others), blamed.limit.bound
    for _ in range(_HALVINGS):
        middle = (wanted + (blamed.measure(1.0) if best is None else best)) / 2
        if not _reaches(search, [*others, blamed.moved_to(middle)]):
            wanted = middle
        best = _best_value(search, blamed, others)
    return best


def _reaches(search: OnRows, constraints: Sequence[Constraint]) -> bool:
    if search.best(constraints) is None and not search.frontier.budget.stops():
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
    if "search" in search.frontier.budget.skimped:
        remedies.append("raise time_limit, which ended the search")
    return remedies


def _either(remedies: Sequence[str]) -> str:
    sentence = ", or ".join(remedies)
    return f"{sentence[0].upper()}{sentence[1:]}."


def _unmet(
    constraint: Constraint, cause: str, best: float | None, rows_needed: int | None = None
) -> UnmetLimit:
    message = f"limits.{constraint.position}: {constraint} {cause}"
    return UnmetLimit(message, constraint.limit.model_dump(exclude_none=True), best, rows_needed)

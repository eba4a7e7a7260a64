"""The measures that limits bound, worked out row by row from names."""

import msgspec
import numpy as np


def with_mass(rows, rng):
    return msgspec.structs.replace(rows, mass=rng.lognormal(sigma=0.4, size=len(rows)))


def records(rows, point, request):
    """(true class, decision or None, TVF, share of the feed) for each row."""
    routes, names = rows.route(point), [*rows.tree.classes, None]
    mass = np.ones(len(rows)) if rows.mass is None else rows.mass
    totals = {name: mass[rows.labels == at].sum() for at, name in enumerate(rows.tree.classes)}
    priors = request.get("priors") or totals
    whole = sum(priors[name] for name in totals if totals[name])
    return [
        (
            names[label],
            names[outcome],
            tvf,
            priors[names[label]] / whole * own / totals[names[label]],
        )
        for label, outcome, tvf, own in zip(
            rows.labels, routes.outcomes, routes.tvf, mass, strict=True
        )
    ]


def measured(rows, point, request, limit):
    lanes = request.get("lanes") or {}
    lane_of = {member: lane for lane, members in lanes.items() for member in members}
    own, other = (lanes.get(limit.get(key), [limit.get(key)]) for key in ("of", "as"))
    part = whole = 0.0
    for true, decision, tvf, share in records(rows, point, request):
        decided = decision is not None
        right = decided and lane_of.get(true, true) == lane_of.get(decision, decision)
        value, counts = {
            "error": (decided and not right, True),
            "reject": (not decided, True),
            "reliability": (right, decided),
            "tvf": (tvf, True),
            "purity": (true in own, decision in own),
            "yield": (decision in own, true in own),
            "confusion": (decision in other, true in own),
        }[limit["measure"]]
        part, whole = part + share * counts * value, whole + share * counts
    return part / whole if whole else None


def holds(rows, point, request):
    for limit in request["limits"]:
        value = measured(rows, point, request, limit)
        if value is None or not limit.get("min", 0) - 1e-9 <= value <= limit.get("max", 1e9) + 1e-9:
            return False
    return True

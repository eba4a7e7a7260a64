"""Totals of what was served, by operating point and hour."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime

import sqlalchemy as sa

from sortline.store.database import Record, Transaction
from sortline.store.schema import usage


def add(
    tx: Transaction, model: str, point_id: str, hour: datetime, counts: Mapping[str, int]
) -> None:
    row = sa.and_(usage.c.model == model, usage.c.hour == hour, usage.c.operating_point == point_id)
    stored = tx.scalar(sa.select(usage.c.counts).where(row))
    if stored is None:
        first = usage.insert().values(model=model, hour=hour, operating_point=point_id)
        tx.execute(first.values(counts=dict(counts)))
    else:
        tx.execute(usage.update().where(row).values(counts=Counter(stored) + Counter(counts)))


def hours(
    tx: Transaction,
    model: str,
    *,
    point_id: str | None,
    since: datetime | None,
    until: datetime | None,
) -> Sequence[Record]:
    """The hours that start from `since` on and before `until`, in order."""
    query = usage.select().where(usage.c.model == model).order_by(usage.c.hour)
    if point_id is not None:
        query = query.where(usage.c.operating_point == point_id)
    if since is not None:
        query = query.where(usage.c.hour >= since)
    if until is not None:
        query = query.where(usage.c.hour < until)
    return tx.execute(query).mappings().all()

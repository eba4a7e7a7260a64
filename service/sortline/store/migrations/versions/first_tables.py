"""The first stored format."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _required(name: str, *kind: Any) -> sa.Column[Any]:
    return sa.Column(name, *kind, nullable=False)


def _key(name: str, kind: Any = sa.Text) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=True)


def upgrade() -> None:
    for uploads in ("datasets", "onnx_files"):
        op.create_table(
            uploads,
            _key("name"),
            _required("digest", sa.Text),
            _required("created_at", sa.DateTime),
            _required("info", sa.JSON),
            _required("data", sa.LargeBinary),
        )
    op.create_table(
        "models",
        _key("name"),
        _required("created_at", sa.DateTime),
        _required("last_version", sa.Integer),
        _required("active_point", sa.Text),
        _required("activated_at", sa.DateTime),
    )
    op.create_table(
        "versions",
        _key("key"),
        _required("model", sa.Text, sa.ForeignKey("models.name", ondelete="CASCADE")),
        _required("version", sa.Integer),
        _required("created_at", sa.DateTime),
        _required("size", sa.BigInteger),
        _required("info", sa.JSON),
        _required("packed_model", sa.LargeBinary),
        _required("packed_rows", sa.LargeBinary),
        sa.UniqueConstraint("model", "version", name="one_number_a_version"),
    )
    op.create_table(
        "points",
        _key("model"),
        _key("id"),
        _required("version_key", sa.Text, sa.ForeignKey("versions.key", ondelete="CASCADE")),
        _required("created_at", sa.DateTime),
        _required("info", sa.JSON),
        _required("packed_setting", sa.LargeBinary),
        sa.Index("points_by_version", "version_key"),
    )
    op.create_table(
        "activations",
        _key("id", sa.Integer),
        _required("model", sa.Text),
        _required("operating_point", sa.Text),
        _required("version", sa.Integer),
        sa.Column("previous", sa.Text),
        _required("actor", sa.Text),
        _required("at", sa.DateTime),
        sa.Index("activations_by_model", "model"),
    )
    op.create_table(
        "usage",
        _key("model"),
        _key("hour", sa.DateTime),
        _key("operating_point"),
        _required("counts", sa.JSON),
    )
    op.create_table(
        "jobs",
        _key("id"),
        _required("kind", sa.Text),
        sa.Column("model", sa.Text),
        _required("actor", sa.Text),
        _required("request", sa.JSON),
        _required("state", sa.Text),
        _required("progress", sa.Float),
        _required("stage", sa.Text),
        _required("attempts", sa.Integer),
        sa.Column("claim", sa.Text),
        sa.Column("result", sa.JSON),
        sa.Column("error", sa.JSON),
        _required("created_at", sa.DateTime),
        _required("updated_at", sa.DateTime),
        sa.Index("jobs_by_state", "state"),
    )

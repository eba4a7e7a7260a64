"""Connections and transactions. Writers take turns, so each sees all that came before it."""

import secrets
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import alembic.command
import alembic.config
import alembic.util
import sqlalchemy as sa

from sortline.errors import Conflict, TooLarge, Unavailable

Transaction = sa.Connection
Record = sa.RowMapping

_WRITE_LOCK = int.from_bytes(b"sortline")
_SQLITE_PRAGMAS = (
    "busy_timeout = 60000",
    "journal_mode = WAL",
    # An acknowledged write must survive a power cut too.
    "synchronous = FULL",
    "foreign_keys = ON",
    "journal_size_limit = 67108864",
)
# A database that has gone silent must fail within seconds, not at TCP's own pace.
_POSTGRES_OPTIONS = {
    "connect_timeout": 3,
    "keepalives_idle": 3,
    "keepalives_interval": 1,
    "keepalives_count": 3,
    "tcp_user_timeout": 10_000,
}


def new_id() -> str:
    return secrets.token_hex(6)


class Database:
    def __init__(self, url: str) -> None:
        address = sa.make_url(url)
        if address.get_backend_name() == "sqlite":
            self._engine = sa.create_engine(address, max_overflow=-1, hide_parameters=True)
            sa.event.listen(self._engine, "connect", _set_up_sqlite)
            self._begin_reading, self._begin_writing = "BEGIN", "BEGIN IMMEDIATE"
        else:
            self._engine = sa.create_engine(
                address.set(drivername="postgresql+psycopg"),
                connect_args=_POSTGRES_OPTIONS,
                pool_pre_ping=True,
                hide_parameters=True,
            )
            self._begin_reading = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"
            self._begin_writing = f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})"

    def reading(self) -> AbstractContextManager[Transaction]:
        """One consistent view, which blocks no writer."""
        return self._transaction(self._begin_reading)

    def writing(self) -> AbstractContextManager[Transaction]:
        """All of it is stored when the block ends, or none of it."""
        return self._transaction(self._begin_writing)

    def migrate(self) -> None:
        with self.writing() as tx:
            config = alembic.config.Config(attributes={"connection": tx})
            scripts = str(Path(__file__).with_name("migrations"))
            config.set_main_option("script_location", scripts.replace("%", "%%"))
            try:
                alembic.command.upgrade(config, "head")
            except alembic.util.CommandError as error:
                raise Conflict(
                    f"The database was written by a later sortline ({error}). Upgrade this one."
                ) from error

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Transaction]:
        try:
            with self._engine.begin() as tx:
                tx.exec_driver_sql(begin)
                yield tx
        except sa.exc.DataError as error:
            raise TooLarge(
                f"The database cannot hold this value ({error.orig}). Use fewer rows."
            ) from error
        except (sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.TimeoutError) as error:
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            raise Unavailable(
                f"The database cannot be used just now ({cause}). Predictions go on; check the "
                "database and its free disk space, then send the request again."
            ) from error


def _set_up_sqlite(connection: Any, _record: object) -> None:
    # The driver's own BEGIN comes too late to make a read and a write one step.
    connection.isolation_level = None
    for pragma in _SQLITE_PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")

"""Transactions on a few connections, which outlast restarts of the server and forks."""

import os
import sys
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeAlias

import psycopg
from psycopg import errors, sql

from .address import Address
from .text import escape_text

Connection: TypeAlias = psycopg.Connection[Any]
Cursor: TypeAlias = psycopg.Cursor[Any]

_MOST_CONNECTIONS = 8  # Further threads wait. By default a server takes 100 from all its clients.
# A server that has gone silent is an error within seconds, and not a call that hangs for hours.
_DEFAULTS: dict[str, Any] = {
    "connect_timeout": 10,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "tcp_user_timeout": 30_000,
    "fallback_application_name": "pvcore",
}
_REQUIRED: dict[str, Any] = {"client_encoding": "utf8"}


class Connections:
    """psycopg's own pool keeps threads of its own, and so does not survive a fork."""

    def __init__(self, address: Address) -> None:
        self._address = address
        self._idle: list[Connection] = []
        self._open: weakref.WeakSet[Connection] = weakref.WeakSet()
        self._turns = threading.Semaphore(_MOST_CONNECTIONS)
        _pools.add(self)
        weakref.finalize(self, _close_all, self._idle)

    @contextmanager
    def transaction(self, opening: sql.Composed) -> Iterator[Cursor]:
        """`opening` has BEGIN and further statements. The cursor is at the last one's result."""
        with self._turns:
            cursor, is_committing = self._begin(opening), False
            try:
                yield cursor
                is_committing = True
                cursor.execute("COMMIT")
            except psycopg.Error as error:
                raise self._translated(error, is_committing) from None
            finally:
                self._give_back(cursor.connection)

    def close(self) -> None:
        _close_all(self._idle)

    def _begin(self, opening: sql.Composed) -> Cursor:
        while True:
            try:
                connection, is_new = self._idle.pop(), False
            except IndexError:
                connection, is_new = None, True
            connection = connection or self._connect()
            try:
                cursor = connection.execute(opening)
            except BaseException as error:
                # The server may have restarted since this connection was last used.
                is_stale = connection.broken and not is_new
                connection.close()
                if not isinstance(error, psycopg.Error):
                    raise
                if not is_stale:
                    raise self._translated(error) from None
            else:
                while cursor.nextset():
                    pass
                return cursor

    def _connect(self) -> Connection:
        try:
            # A plan that was prepared for a small gallery would not suit it once it has grown.
            connection = psycopg.connect(
                autocommit=True,
                prepare_threshold=None,
                **(_DEFAULTS | self._address.parameters | _REQUIRED),
            )
        except psycopg.Error as error:
            cause = " ".join(str(error).split())
        else:
            escape_text(connection.adapters)
            self._open.add(connection)
            return connection
        # Out here it keeps no link to psycopg's error, whose frames hold the password.
        raise ConnectionError(f"{self._address.name}: {cause}")

    def _give_back(self, connection: Connection) -> None:
        with suppress(psycopg.Error):
            connection.rollback()
        if connection.info.transaction_status == psycopg.pq.TransactionStatus.IDLE:
            self._idle.append(connection)
        else:
            connection.close()

    def _translated(self, error: psycopg.Error, is_committing: bool = False) -> Exception:
        name = self._address.name
        cause = error.diag.message_primary or " ".join(str(error).split())
        if isinstance(error, errors.UndefinedTable):
            return FileNotFoundError(f"{name}: has no gallery; to create it, give a model")
        if isinstance(error, errors.InsufficientPrivilege | errors.ReadOnlySqlTransaction):
            return PermissionError(f"{name}: {cause}")
        if isinstance(error, errors.DataError | errors.ProgramLimitExceeded):
            return ValueError(f"{name}: cannot hold that label or camera: {cause}")
        # Classes 08 and 57P are a lost connection and a server that shuts down.
        if error.sqlstate is None or error.sqlstate.startswith(("08", "57P")):
            outcome = (
                "A change may or may not be stored" if is_committing else "Nothing has changed"
            )
            return ConnectionError(f"{name}: the connection was lost ({cause}). {outcome}")
        return OSError(f"{name}: {cause}")

    def leave_to_parent(self) -> None:
        """In a forked child. Its copy of a socket would keep a killed parent's lock alive."""
        nothing = os.open(os.devnull, os.O_RDWR)
        for connection in list(self._open):
            if not connection.closed:
                os.dup2(nothing, connection.fileno(), inheritable=False)
        os.close(nothing)
        _close_all(self._idle)
        self._open = weakref.WeakSet()
        self._turns = threading.Semaphore(_MOST_CONNECTIONS)


def _close_all(connections: list[Connection]) -> None:
    with suppress(IndexError):
        while True:
            connections.pop().close()


def _after_fork() -> None:
    for pool in list(_pools):
        pool.leave_to_parent()


_pools: weakref.WeakSet[Connections] = weakref.WeakSet()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_after_fork)

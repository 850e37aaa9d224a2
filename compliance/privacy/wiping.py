"""A database keeps what was deleted in its free space and its log until they are written anew."""

import time

from django.apps import apps
from django.db import OperationalError, connection

from compliance.privacy import columns

LARGEST_REWRITE = 200 * 2**20  # bytes; PostgreSQL locks a table while it rewrites it
_SIZE_IF_EVER_USED = """
    SELECT pg_total_relation_size(oid) FROM pg_class
    WHERE oid = %s::regclass AND (pg_relation_size(oid) > 0 OR reltuples >= 0)
"""
_FROZEN_HOW_LONG_BEFORE = "SELECT age(relfrozenxid) - age(%s::xid8::xid) FROM pg_class WHERE oid = %s::regclass"


class Busy(Exception):
    """Something still needs the old data. Try again later, with this mark."""

    def __init__(self, reason: str, mark: int | None = None) -> None:
        super().__init__(" ".join(reason.split()))
        self.mark = mark


def wipe(mark: int | None = None) -> str:
    """Call it outside a transaction. Returns what was done, in words.

    With an earlier try's mark, it wipes at least what was deleted before that try. Transactions that began since
    are not waited for, or a busy server or a lagging replica would put it off for ever.
    """
    try:
        return _wipe_postgresql(mark) if connection.vendor == "postgresql" else _wipe_sqlite()
    except OperationalError as error:
        raise Busy(str(error), mark) from None


def _wipe_sqlite() -> str:
    with connection.cursor() as cursor:
        cursor.execute("VACUUM")
        patience = cursor.execute("PRAGMA busy_timeout").fetchone()[0]
        cursor.execute("PRAGMA busy_timeout = 2000")  # writers wait for as long as this waits for readers
        try:
            if cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise Busy("a long read keeps the write-ahead log in use")
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {patience}")
    return "The database file was written anew and its write-ahead log was emptied."


def _wipe_postgresql(mark: int | None) -> str:
    large = []
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_current_xact_id()::text::bigint")
        now = cursor.fetchone()[0]
        mark = min(mark or now, now)  # a restored backup has another server's numbers
        cursor.execute("SET lock_timeout = '2s'")
        try:
            for table in (model._meta.db_table for model in apps.get_models() if columns.rules_of(model)):
                cursor.execute(_SIZE_IF_EVER_USED, [table])
                if (size := cursor.fetchone()) is None:
                    continue
                _drop_dead_rows(table, mark, now)
                is_small = size[0] <= LARGEST_REWRITE
                cursor.execute(f"{'VACUUM FULL ' if is_small else ''}ANALYZE {connection.ops.quote_name(table)}")
                large += [] if is_small else [table]
        except OperationalError as error:
            raise Busy(str(error), mark) from None
        finally:
            cursor.execute("RESET lock_timeout")
    how = f"{len(large)} large tables were only vacuumed, and the others" if large else "The tables were"
    return f"{how} written anew. PostgreSQL's write-ahead log and statistics keep old bytes until it reuses the space."


def _drop_dead_rows(table: str, mark: int, now: int) -> None:
    """A vacuum silently keeps what any transaction or replica might still need, so its result is read back.

    No row of a table was written or deleted by a transaction older than its `relfrozenxid`. A rewrite alone would
    also keep rows for transactions in the server's other databases; a plain vacuum does not.
    """
    with connection.cursor() as cursor:
        for _ in range(20):
            cursor.execute(f"VACUUM (FREEZE, INDEX_CLEANUP ON) {connection.ops.quote_name(table)}")
            cursor.execute(_FROZEN_HOW_LONG_BEFORE, [str(now), table])
            if now - cursor.fetchone()[0] >= mark:
                return
            time.sleep(0.1)
    raise Busy(f"an older transaction or a replica still needs the old rows of {table}, or another user owns it", mark)

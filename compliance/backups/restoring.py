"""Putting a backup into the database: in one transaction, so that a failure leaves what was there."""

import json
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from django.apps import apps
from django.conf import settings
from django.core.management.color import no_style
from django.db import DatabaseError, OperationalError, connection, models, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Q

from compliance.backups import archive, catching_up
from compliance.backups.archive import Manifest, Table
from consent import hashing, sealing
from consent.errors import Refusal
from consent.files import new_file
from consent.integrity import append_only
from consent.integrity.verification import batches
from consent.models import Installation, JournalEntry, Person, Restore

_IN_USE = "The database is in use. Stop `serve`, `web` and `worker` on every host, and restore again."


@dataclass(frozen=True)
class Restored:
    restore: Restore
    erasures: list[tuple[str, datetime]] | None  # made since the backup; None if no replaced database can tell
    has_other_key: bool


def restore(path: Path, *, replace: bool) -> Restored:
    with archive.opened(path) as (files, manifest), _alone():
        erasures = _inspect_target(manifest, replace)
        _prepare_tables(manifest)
        _load(files, manifest)
        _migrate_to_this_version()
        append_only.install()
        held = catching_up.hold(manifest.made_at)
        sealing.seal_everything()
    return Restored(held, erasures, has_other_key=not _put_key_back(manifest))


@contextmanager
def _alone() -> Iterator[None]:
    """One transaction on a database that nobody else has open."""
    if connection.vendor == "postgresql":
        _wait_for_other_sessions()
        with transaction.atomic():
            yield
        return
    try:
        _lock_sqlite_file()
        # SQLite changes tables inside a transaction only if it stopped checking keys before that began.
        with connection.constraint_checks_disabled(), transaction.atomic():
            yield
        with connection.cursor() as cursor:
            cursor.execute("VACUUM")  # what was replaced must not linger in free pages
    finally:
        connection.close()


def _wait_for_other_sessions() -> None:
    others = (
        "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND usename = current_user "
        "AND backend_type = 'client backend' AND pid <> pg_backend_pid()"
    )
    for _ in range(10):  # a session lingers for a moment after its program has ended
        with connection.cursor() as cursor:
            cursor.execute(others)
            if not cursor.fetchone():
                return
        time.sleep(0.1)
    raise Refusal("in_use", _IN_USE)


def _lock_sqlite_file() -> None:
    try:
        with connection.cursor() as cursor:
            for statement in ("PRAGMA busy_timeout=500", "PRAGMA locking_mode=EXCLUSIVE", "BEGIN EXCLUSIVE", "COMMIT"):
                cursor.execute(statement)
            is_sound = cursor.execute("PRAGMA quick_check(1)").fetchone() == ("ok",)
    except OperationalError as error:
        if "locked" not in str(error):
            raise
        raise Refusal("in_use", _IN_USE) from None
    except DatabaseError:
        is_sound = False
    if not is_sound:
        name = connection.settings_dict["NAME"]
        raise Refusal("damaged", f"{name} is damaged. Move it and its -wal and -shm files away, and restore again.")


def _inspect_target(manifest: Manifest, replace: bool) -> list[tuple[str, datetime]] | None:
    if JournalEntry._meta.db_table not in connection.introspection.table_names():
        return None
    entries = JournalEntry.objects.count()
    if entries <= 1 and not Person.objects.exists():  # only the default policy, as any first command leaves it
        return None
    is_same = Installation.objects.filter(uid=manifest.installation).exists()
    if not replace:
        raise Refusal(
            "not_empty",
            f"The database holds {entries:,} journal entries of {'this' if is_same else 'ANOTHER'} installation, "
            "which a restore deletes. Keep them with `refund-desk backup FILE`, then restore with --replace.",
        )
    # Retention's erasures name no request, and are repeated by themselves.
    asked_for = Q(action__endswith=".erased", data__has_key="request") | Q(
        action__in=["privacy.erased", "privacy.held"]
    )
    erased = JournalEntry.objects.filter(asked_for, at__gte=manifest.made_at)
    return list(erased.order_by("pk").values_list("chain", "at")) if is_same else None


def _prepare_tables(manifest: Manifest) -> None:
    """Leave empty tables, as the backup's version had them."""
    recorder, existing = MigrationRecorder(connection), connection.introspection.table_names()
    ours = {*archive.tables_of(apps), *manifest.tables} & set(existing)
    if recorder.applied_migrations().keys() == set(manifest.migrations):
        append_only.lift()
    else:
        with connection.cursor() as cursor:
            for table in ours | ({"django_migrations"} & set(existing)):
                cursor.execute(
                    connection.SchemaEditorClass.sql_delete_table % {"table": connection.ops.quote_name(table)}
                )
        executor = MigrationExecutor(connection)
        nodes = executor.loader.graph.nodes
        whole = executor.migration_plan(executor.loader.graph.leaf_nodes(), clean_start=True)
        wanted = {nodes[each] for each in manifest.migrations}
        executor.migrate(manifest.migrations, plan=[step for step in whole if step[0] in wanted])
    ours = {*archive.tables_of(apps), *manifest.tables} & set(connection.introspection.table_names())
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), sorted(ours), reset_sequences=True))


def _load(files: zipfile.ZipFile, manifest: Manifest) -> None:
    state = MigrationExecutor(connection).loader.project_state(manifest.migrations)
    known = archive.tables_of(state.apps)
    _check_keys("DEFERRED")  # a migration in this transaction made some immediate
    for name, table in manifest.tables.items():
        fields = {field.column: field for field in known[name]._meta.concrete_fields} if name in known else {}
        if fields.keys() != set(table.columns):
            raise Refusal("other_tables", f"The backup's table {name} does not fit this version. Nothing was changed.")
        _load_table(files, name, table, [fields[column] for column in table.columns])
    connection.check_constraints()
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), list(known.values())):
            cursor.execute(statement)


def _migrate_to_this_version() -> None:
    # PostgreSQL will not alter a table that has checks waiting, and here no commit comes between two migrations.
    _check_keys("IMMEDIATE")
    executor = MigrationExecutor(connection)
    executor.migrate(executor.loader.graph.leaf_nodes())
    _check_keys("DEFERRED")


def _check_keys(when: Literal["IMMEDIATE", "DEFERRED"]) -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"SET CONSTRAINTS ALL {when}")


def _load_table(files: zipfile.ZipFile, name: str, table: Table, fields: list[Any]) -> None:
    """Plain SQL, because the ORM would stamp new times on rows."""
    database = transaction.get_connection()
    quote = database.ops.quote_name
    marks = ", ".join(["%s"] * len(fields))
    insert = f"INSERT INTO {quote(name)} ({', '.join(map(quote, table.columns))}) VALUES ({marks})"
    holds_files = any(isinstance(field, models.BinaryField) for field in fields)

    def values(line: bytes) -> list[Any]:
        pairs = zip(fields, json.loads(line), strict=True)
        return [field.get_db_prep_save(field.to_python(value), database) for field, value in pairs]

    with files.open(f"{name}.jsonl") as member, database.cursor() as cursor:
        for lines in ([line] for line in member) if holds_files else batches(member):
            cursor.executemany(insert, list(map(values, lines)))


def _put_key_back(manifest: Manifest) -> bool:
    """False if this installation goes on with another secret key than the backup's."""
    if hashing.digest(settings.SECRET_KEY) == manifest.secret_key_hash:
        return True
    if not (manifest.secret_key and archive.key_is_in_file()):
        return False
    with new_file(archive.key_file(), replacing=True) as file:
        file.write(manifest.secret_key.encode())
    return True

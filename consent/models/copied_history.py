from functools import cache
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.utils import timezone
from simple_history.models import HistoricalRecords

from consent import statements

_OWN_COLUMNS = ("history_date", "history_type", "history_change_reason", "history_user_id")


class CopiedHistory(HistoricalRecords):
    """The same history table, for a wide row that changes often: the database copies the row just saved into it."""

    def create_historical_record(self, instance: Any, history_type: str, using: str | None = None) -> None:
        if history_type == "-":  # there is no row left to copy
            super().create_historical_record(instance, history_type, using)
            return
        database = connections[DEFAULT_DB_ALIAS]
        now, user = database.ops.adapt_datetimefield_value(timezone.now()), self.get_history_user(instance)
        reason = self.get_change_reason_for_object(instance, history_type, using)
        key = instance._meta.pk.get_db_prep_value(instance.pk, database)
        params = [now, history_type, reason, user and user.pk, key]
        statements.execute(database, _copying(self, instance._meta.model), params)


@cache
def _copying(records: CopiedHistory, model: Any) -> str:
    history = getattr(model, records.manager_name).model._meta.db_table
    copied = ", ".join(f'"{each.column}"' for each in records.fields_included(model))
    return (
        f'INSERT INTO "{history}" ({", ".join(_OWN_COLUMNS)}, {copied}) '
        f'SELECT %s, %s, %s, %s, {copied} FROM "{model._meta.db_table}" WHERE "{model._meta.pk.column}" = %s'
    )

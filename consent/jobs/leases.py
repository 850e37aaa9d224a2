"""One worker's hold on one row. Each step is a compare-and-set."""

import uuid
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from consent import plain_sql
from consent.models import Work


def lease_length() -> timedelta:
    return timedelta(seconds=2 * settings.PROVIDER_TIMEOUT)


class Lease:
    def __init__(self, model: type[Work], pk: Any) -> None:
        self.model, self.pk = model, model._meta.pk.to_python(pk)
        self.token, self.until = uuid.uuid4(), timezone.now() + lease_length()
        self._table, self._key = model._meta.db_table, model._meta.pk.column

    @property
    def row(self) -> QuerySet[Any]:
        return self.model._default_manager.filter(pk=self.pk, lease_token=self.token)

    def claim(self, *, starts_below: int) -> bool:
        """False if the row is not due, or someone else has it."""
        claiming = f"""
            UPDATE {self._table} SET lease_token = %s, lease_until = %s, poked = FALSE, starts = starts + 1
            WHERE {self._key} = %s AND starts < %s AND due_at <= %s AND (lease_until IS NULL OR lease_until <= %s)"""
        now = timezone.now()
        return bool(plain_sql.update(claiming, self.token, self.until, self.pk, starts_below, now, now))

    def renew(self) -> bool:
        self.until = timezone.now() + lease_length()
        return bool(self.row.update(lease_until=self.until))

    def release(self, delay: timedelta | None) -> None:
        """The row is due after the delay, if any, or at once if it was poked meanwhile."""
        releasing = f"""
            UPDATE {self._table} SET due_at = CASE WHEN poked THEN %s ELSE %s END,
                starts = 0, lease_token = NULL, lease_until = NULL, nudged_at = NULL
            WHERE {self._key} = %s AND lease_token = %s"""
        now = timezone.now()
        plain_sql.update(releasing, now, None if delay is None else now + delay, self.pk, self.token)

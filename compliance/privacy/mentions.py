"""A customer's address or id in records that are not theirs: a note, a ticket they were copied on, a logged filter."""

import json
from collections.abc import Iterator
from typing import Any

from django.apps import apps
from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session
from django.db.models import BinaryField, Q, QuerySet, TextField
from django.db.models.functions import Cast

from compliance.privacy import columns, scrubbing
from compliance.privacy.identity import Identity, among
from consent import journal
from consent.actors import Actor
from consent.integrity.verification import batches
from consent.jobs import worker
from consent.models import PrivateText
from gateways.helpdesks.records import Ticket
from refunds.cases import erasure_marks, store
from refunds.models import Refund

ROWS_AT_ONCE = 10_000


def _columns(model: Any) -> list[str]:
    return [name for name in columns.rules_of(model) if not isinstance(model._meta.get_field(name), BinaryField)]


def search(who: Identity) -> list[QuerySet[Any]]:
    """It reads every personal column of every table, so call it outside a transaction."""
    return [
        rows
        for model in apps.get_models()
        if model is not Session and not model._meta.proxy
        for rows in _search(model, who)
    ]


def _search(model: Any, who: Identity) -> Iterator[QuerySet[Any]]:
    texts = {f"{name}_text": Cast(name, TextField()) for name in _columns(model)}
    tests = [Q((f"{text}__icontains", each)) for text in texts for each in who.as_stored()]
    if getattr(model, "instance_type", model) is Refund:
        tests.append(among(who.identifiers, "customer_id"))
    if model is PrivateText:  # a report's filter may be an id too short to search for
        tests += [Q(texts_text__icontains=f'"customer": {json.dumps(each)}') for each in who.identifiers]
    for part in _parts(model._base_manager.all()) if tests else ():
        worker.renew_lease()
        found = part.alias(**texts).filter(Q(*tests, _connector=Q.OR)).values_list("pk", flat=True)
        yield from (model._base_manager.filter(pk__in=batch) for batch in batches(list(found)))


def _parts(rows: QuerySet[Any]) -> Iterator[QuerySet[Any]]:
    """One query over a large table would outlast the worker's lease."""
    rest = rows
    while last := list(rest.order_by("pk").values_list("pk", flat=True)[ROWS_AT_ONCE - 1 : ROWS_AT_ONCE]):
        yield rest.filter(pk__lte=last[0])
        rest = rows.filter(pk__gt=last[0])
    yield rest


def remove(found: list[QuerySet[Any]], who: Identity, actor: Actor) -> int:
    """Only the mention goes. A journal text is bound by its hash, and so goes whole."""
    removed = _remove_from_sessions(who)
    for rows in found:
        for row in list(rows.select_for_update().values("pk", *_columns(rows.model))):
            after = {name: _without(name, row[name], who) for name in row if name != "pk"}
            if rows.model is not PrivateText:
                is_changed = scrubbing.rewrite(rows.model, row, after)
                if is_changed and rows.model is Refund:  # so that a worker that holds a copy reads it again
                    journal.record(store.subject_of(row["pk"]), actor, "privacy.mention_removed")
                removed += is_changed
            elif after["texts"] != row["texts"] or row["texts"].get("customer") in map(str.lower, who.identifiers):
                removed += rows.filter(pk=row["pk"]).delete()[0]
    return removed


def _without(column: str, value: Any, who: Identity) -> Any:
    if column == "customer_id" and who.has(value):
        return ""
    if column == "idempotency_key" and who.redact(value) != value:
        return columns.hashed_key(value, who)
    if column == "ticket_data" and value:
        rest = erasure_marks.rest_of(Ticket.model_validate(value))
        value = rest.model_dump(mode="json") if rest else None
    return who.redact(value)


def _remove_from_sessions(who: Identity) -> int:
    removed = 0
    for session in Session.objects.iterator():
        data = session.get_decoded()
        if (after := who.redact(data)) != data:
            removed += Session.objects.filter(pk=session.pk).update(session_data=SessionStore().encode(after))
    return removed

"""Writing the journal: one hash chain per case. `consent.sealing` ties the chains together."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.db import connection, models, transaction
from django.db.models import QuerySet
from django.utils import timezone

from consent import hashing, plain_sql
from consent.actors import Actor
from consent.models import Installation, JournalEntry, PrivateText
from consent.pending import Pending
from money.cards import masked


class Head(NamedTuple):
    """Where a chain ends."""

    position: int = 0
    hash: str = ""


@dataclass
class _Block:
    heads: dict[str, Head | None]  # of its chains, once they are known
    pending: Pending = field(default_factory=Pending)


_block: ContextVar[_Block | None] = ContextVar("block", default=None)


@contextmanager
def together(*chains: str) -> Iterator[None]:
    """Read each chain's head once, and insert its entries and its subject's history in bulk at the end.

    Enter it inside the transaction, and lock a subject before its head is read. If a savepoint inside it is rolled
    back, the error must leave this block too.
    """
    outer = _block.get()
    if outer and outer.heads.keys() >= set(chains):
        yield
        return
    if outer:
        outer.pending.insert()
        outer.heads = dict.fromkeys(outer.heads)
    token = _block.set(block := _Block(dict.fromkeys(chains)))
    try:
        yield
        block.pending.insert()
    finally:
        _block.reset(token)


def _block_of(chain: str) -> _Block | None:
    block = _block.get()
    return block if block and chain in block.heads else None


def _insert_what_is_pending() -> None:
    if block := _block.get():
        block.pending.insert()


def head(chain: str) -> Head:
    block = _block_of(chain)
    if block and (known := block.heads[chain]):
        return known
    newest = "SELECT position, hash FROM consent_journalentry WHERE chain = %s ORDER BY position DESC LIMIT 1"
    found = Head(*next(iter(plain_sql.rows(newest, chain)), ()))
    if block:
        block.heads[chain] = found
    return found


def record(
    chain: str, actor: Actor, action: str, *, private: Mapping[str, Any] | None = None, **data: Any
) -> JournalEntry:
    """Append an entry inside the transaction that makes the change, holding the lock of the chain's subject.

    `data` is kept for ever and takes ids, codes and figures. Anything a person wrote, or that is about a customer,
    goes in `private`.
    """
    return _record_after(head(chain), chain, actor, action, private, data)


def record_first(
    chain: str, actor: Actor, action: str, *, private: Mapping[str, Any] | None = None, **data: Any
) -> JournalEntry:
    """The same for a subject that is new in this transaction, which has no earlier entry to look for."""
    return _record_after(Head(), chain, actor, action, private, data)


def _record_after(
    last: Head, chain: str, actor: Actor, action: str, private: Mapping[str, Any] | None, data: Any
) -> JournalEntry:
    if not connection.in_atomic_block:
        raise RuntimeError("A journal entry must commit together with its change.")
    texts = {name: text for name, text in (private or {}).items() if text}
    data, texts = json.loads(json.dumps([data, masked(texts)]))  # hashed as they will be read back
    salt = hashing.new_salt() if texts else ""
    entry = JournalEntry(
        chain=chain,
        position=last.position + 1,
        at=timezone.now(),
        actor_kind=actor.kind,
        actor=actor.name,
        action=action,
        data=data,
        private_hash=hashing.digest(texts, salt) if texts else "",
        previous_hash=last.hash,
    )
    entry.hash = hashing.entry_hash(entry)
    _append(entry, [PrivateText(entry=entry, salt=salt, texts=texts)] if texts else [])
    return entry


def _append(entry: JournalEntry, texts: list[PrivateText]) -> None:
    if block := _block_of(entry.chain):
        block.heads[entry.chain] = Head(entry.position, entry.hash)
        block.pending.entries.append(entry)
        block.pending.texts += texts
    else:
        _insert_what_is_pending()  # so that ids keep the order in which things happened
        Pending([entry], texts).insert()


def save_as(row: models.Model, actor: Actor, action: str) -> None:
    """Save a row so that its history names the actor, inside or outside a request."""
    row._history_user = actor.user  # type: ignore[attr-defined]
    row._change_reason = f"{action} by {actor.name}"[:100]  # type: ignore[attr-defined]
    if block := _block_of(getattr(row, "subject", "")):
        block.pending.save(row)
    else:
        row.save()


def entries(chain: str) -> QuerySet[JournalEntry]:
    _insert_what_is_pending()
    return JournalEntry.objects.filter(chain=chain).select_related("private").order_by("position")


@transaction.atomic
def note(actor: Actor, action: str, **data: Any) -> JournalEntry:
    """Record something that concerns the whole installation."""
    Installation.lock()
    return record("installation", actor, action, **data)

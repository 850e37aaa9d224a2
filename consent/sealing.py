"""The periodic seal over all the journal's chains."""

from datetime import datetime, timedelta
from typing import Any

from django.db import connection, transaction
from django.utils import timezone

from consent import hashing
from consent.models import Installation, JournalEntry, Routine, Seal
from consent.models.base import is_from_the_future

WHILE_BUSY, WHILE_IDLE = timedelta(minutes=1), timedelta(minutes=5)
ENTRIES_PER_SEAL = 5000
# Ids are drawn before commit, so the newest entries may have older neighbours that are not visible yet.
SETTLING_TIME = timedelta(minutes=1)


def has_settled(at: datetime, within: timedelta = SETTLING_TIME) -> bool:
    """An entry from the future is not waited for."""
    return at <= timezone.now() - within or is_from_the_future(at)


@transaction.atomic
def seal() -> Seal | None:
    """Cover the entries since the last seal, so that a removed case or a cut tail shows."""
    Installation.lock()
    last = Seal.objects.order_by("-position").first()
    start, known = (last.last_entry, last.heads) if last else (0, {})
    heads, last_entry, is_full = _heads_after(start)
    heads = {chain: head for chain, head in heads.items() if known.get(chain) != head}
    if not (heads or is_full):
        return None
    new = Seal(
        position=last.position + 1 if last else 1,
        at=timezone.now(),
        last_entry=last_entry,
        heads=heads,
        previous_hash=last.hash if last else "",
    )
    new.hash = hashing.seal_hash(new)
    new.save()
    return new


def _heads_after(last_entry: int) -> tuple[dict[str, list[Any]], int, bool]:
    """The newest entries are sealed at once, but the next seal starts before them: it may find older neighbours."""
    one_writer = connection.vendor == "sqlite"
    heads, settled = {}, 0
    unsealed = JournalEntry.objects.filter(pk__gt=last_entry).order_by("pk")
    rows = unsealed.values_list("pk", "at", "chain", "position", "hash").iterator(ENTRIES_PER_SEAL)
    for count, (pk, at, chain, position, entry_hash) in enumerate(rows):
        heads[chain] = [position, entry_hash]
        if settled == count and (one_writer or has_settled(at)):
            settled, last_entry = settled + 1, pk
        if settled == ENTRIES_PER_SEAL:
            return heads, last_entry, True
    return heads, last_entry, False


def seal_everything() -> Seal:
    """Returns the newest seal, which covers all that was committed before this call."""
    reached = Seal.objects.order_by("-position").values_list("last_entry", flat=True).first() or 0
    while (made := seal()) and made.last_entry - reached >= ENTRIES_PER_SEAL:
        reached = made.last_entry
    return Seal.objects.latest("position")


def seal_regularly(routine: Routine) -> timedelta:
    if (made := seal()) is None:
        return WHILE_IDLE
    is_behind = JournalEntry.objects.filter(pk__gt=made.last_entry + ENTRIES_PER_SEAL, at__lt=made.at - SETTLING_TIME)
    return timedelta(seconds=1) if is_behind.exists() else WHILE_BUSY

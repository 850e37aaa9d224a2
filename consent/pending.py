"""Journal entries and history that a transaction holds back, to insert each kind with one statement."""

from collections import defaultdict
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field
from typing import Any

from django.utils import timezone

from consent.models import JournalEntry, PrivateText

on_entry: list[Callable[[JournalEntry], None]] = []  # each runs inside the transaction


@dataclass
class Pending:
    entries: list[JournalEntry] = field(default_factory=list)
    texts: list[PrivateText] = field(default_factory=list)
    versions: defaultdict[tuple[Any, bool], list[Any]] = field(default_factory=lambda: defaultdict(list))

    def save(self, row: Any) -> None:
        """The row is saved now, and its history later."""
        is_change = not row._state.adding
        row.save_without_historical_record()
        version = copy(row)
        version._history_date = timezone.now()
        self.versions[type(row), is_change].append(version)

    def insert(self) -> None:
        for model, is_change in sorted(self.versions, key=lambda each: each[1]):
            model.history.bulk_history_create(self.versions.pop((model, is_change)), update=is_change)
        entries, texts, self.entries, self.texts = self.entries, self.texts, [], []
        _insert(entries)
        _insert(texts)
        for entry in entries:
            for listener in on_entry:
                listener(entry)


def _insert(rows: list[Any]) -> None:
    if len(rows) == 1:
        rows[0].save(force_insert=True)  # quicker than a bulk of one
    elif rows:
        type(rows[0]).objects.bulk_create(rows)

"""Seals kept elsewhere: whoever rewrites the database cannot rewrite those too."""

import codecs
import json
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import AwareDatetime, BaseModel, ValidationError

from consent import hashing, journal, sealing
from consent.actors import Actor
from consent.errors import Refusal
from consent.integrity.verification import missing_heads
from consent.models import Installation, Restore, Seal
from consent.models.base import instant

LONGEST_LINE = 50_000_000


class Kept(BaseModel):
    installation: str
    position: int
    at: AwareDatetime
    last_entry: int
    heads: dict[str, tuple[int, str]]
    previous_hash: str
    hash: str


def export(*, by: Actor, after: int = 0, latest: bool = False) -> Iterator[str]:
    """Seal all that has been written, and give the seals as JSON Lines."""
    journal.note(by, "seals.exported", after=after, latest=latest)
    newest = sealing.seal_everything()
    return _lines(newest.position - 1 if latest else after, newest.position)


def _lines(after: int, last: int) -> Iterator[str]:
    installation = Installation.own_id()
    for position in range(after + 1, last + 1):  # one at a time, so that a slow download holds no cursor open
        if seal := Seal.objects.filter(position=position).first():
            yield line(seal, installation)


def line(seal: Seal, installation: str) -> str:
    fields: dict[str, Any] = {"installation": installation} | {name: getattr(seal, name) for name in _COLUMNS}
    return json.dumps(fields | {"at": instant(seal.at)}, separators=(",", ":")) + "\n"


_COLUMNS = [name for name in Kept.model_fields if name != "installation"]


def read(path: Path) -> Iterator[Kept]:
    try:
        with path.open("rb") as start:
            is_utf16 = start.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)  # as PowerShell's > writes it
        file = path.open(encoding="utf-16" if is_utf16 else "utf-8-sig", errors="replace")
    except OSError as error:
        raise Refusal("unreadable", f"{path} cannot be read: {error.strerror}.") from None
    found = False
    with file:
        for number, text in enumerate(iter(lambda: file.readline(LONGEST_LINE), ""), start=1):
            if text.strip():
                found = True
                yield _parsed(text, f"{path}, line {number}")
    if not found:
        raise Refusal("no_seals", f"{path} holds no seal, so there is nothing to check against.")


def _parsed(text: str, where: str) -> Kept:
    try:
        kept = Kept.model_validate_json(text.lstrip("\ufeff"))
    except ValidationError:
        raise Refusal("not_seals", f"{where} is not a whole seal as `journal seals` writes it.") from None
    if kept.hash != hashing.seal_hash(kept):
        raise Refusal("seal_changed", f"{where}: the seal in the file was changed.")
    return kept


class Comparison:
    """A check for `first_break`. It remembers the newest seal that the files vouch for."""

    def __init__(self, paths: list[Path]) -> None:
        self.paths = paths
        self.newest: tuple[int, datetime] | None = None

    def __call__(self) -> Iterator[str]:
        installation = str(Installation.objects.values_list("uid", flat=True).first())
        for path in self.paths:
            for kept in read(path):
                if not Seal.objects.filter(position=kept.position, hash=kept.hash).exists():
                    yield self._explained(kept, path, installation)
                self.newest = max(self.newest or (0, kept.at), (kept.position, kept.at))

    def _explained(self, kept: Kept, path: Path, installation: str) -> str:
        name = f"seal {kept.position} of {path}"
        if kept.installation != installation:
            return f"The {name} is installation {kept.installation}'s, and this database is {installation}'s."
        fault = next(missing_heads(kept.heads, name), f"The database lacks {name}, or has another in its place.")
        if restore := Restore.objects.filter(backup_at__lt=kept.at, restored_at__gt=kept.at).first():
            return f"{fault} That seal is newer than the backup restored at {instant(restore.restored_at)}."
        return fault

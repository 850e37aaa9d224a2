"""Making a pack. Its files' hashes go into the journal and under a seal, so the PDF is as fixed as the data."""

import hashlib
import json
import zipfile
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from django.db import transaction
from django.utils import timezone

from compliance.models.proofs import ProofPack
from compliance.proofs import checking, gathering, pages
from compliance.proofs.checking import Json
from compliance.proofs.selection import Selection
from consent import journal, sealing
from consent.actors import Actor
from consent.gate import authority
from consent.gate.authority import Right
from consent.integrity.verification import batches
from consent.models import Installation, JournalEntry, Seal
from consent.snapshot import snapshot
from disputes import pdf

MOST_IN_DETAIL = 50


class _Files:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.hashes: dict[str, str] = {}

    def add(self, name: str, pieces: Iterable[bytes]) -> None:
        if name in self.hashes:
            return
        sha256, info = hashlib.sha256(), zipfile.ZipInfo(name, timezone.now().timetuple()[:6])
        info.compress_type = zipfile.ZIP_DEFLATED
        with self.archive.open(info, "w") as member:
            for piece in pieces:
                member.write(piece)
                sha256.update(piece)
        self.hashes[name] = sha256.hexdigest()


@dataclass
class _Gathered:
    """What the PDF needs. The rest of a large pack only passes through."""

    summaries: list[tuple[str, str]] = field(default_factory=list)
    in_detail: list[Json] = field(default_factory=list)
    seals: list[Json] = field(default_factory=list)
    policy: Json = field(default_factory=dict)
    hashes: dict[str, list[str]] = field(default_factory=dict)


def _line(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode() + b"\n"


def make(file: IO[bytes], selection: Selection, *, by: Actor, with_text: bool = True) -> ProofPack:
    if by.user:
        authority.require(by.user, Right.EXPORT_REPORTS)
    sealing.seal_everything()
    with zipfile.ZipFile(file, "w") as archive:
        files, installation = _Files(archive), Installation.own_id()
        with snapshot():
            sealed_up_to = Seal.objects.order_by("-position").values_list("position", flat=True)[0]
            gathered = _add_chains(files, selection, with_text)
            files.add(checking.SEALS, _seal_lines(selection, gathered))
        facts = [
            ("Covers", selection.words), ("Cases", f"{len(selection.chains):,}"),
            ("Made", f"{timezone.now():%F %T} by {by.name}"), ("Installation", installation),
            ("Customers' and staff's words", "included where they are still held" if with_text else "withheld"),
        ]  # fmt: skip
        files.add(checking.PDF, [_pdf(facts, gathered)])
        files.add("verify.py", [Path(checking.__file__).read_bytes()])
        files.add("README.txt", [Path(checking.__file__).with_name("README.txt").read_bytes()])
        told = {"installation": installation, "sealed_up_to": sealed_up_to, "with_text": with_text}
        pack, entry = _record(selection, by, files=files.hashes, **told)
        sealing.seal_everything()
        seal = Seal.objects.filter(position__gt=sealed_up_to, heads__has_key=pack.chain).earliest("position")
        manifest: Json = {"kind": checking.KIND, "format": checking.FORMAT}
        manifest |= {"entry": gathering.plain(entry, checking.ENTRY), "seal": gathering.plain(seal, checking.SEAL)}
        files.add(checking.MANIFEST, [json.dumps(manifest, indent=1).encode()])
    return pack


def _add_chains(files: _Files, selection: Selection, with_text: bool) -> _Gathered:
    gathered, versions = _Gathered(), set()
    with TemporaryFile() as lines:  # a zip takes one file at a time, and evidence turns up in between
        for name in selection.chains:
            chain = gathering.case(name, with_text=with_text)
            lines.write(_line(chain))
            for path, content in gathering.enclosures(chain):
                files.add(path, [content])
            versions |= {entry["data"]["policy"] for entry in chain["entries"] if "figures" in entry["data"]}
            gathered.summaries.append(pages.summary(chain))
            gathered.hashes[name] = [entry["hash"] for entry in chain["entries"]]
            if len(selection.chains) <= MOST_IN_DETAIL:
                gathered.in_detail.append(chain)
        gathered.policy = gathering.policy(versions)
        lines.write(_line(gathered.policy))
        lines.seek(0)
        files.add(checking.CHAINS, lines)
    return gathered


def _seal_lines(selection: Selection, gathered: _Gathered) -> Iterator[bytes]:
    """A seal names a chain when it passes one of its entries, or one or two seals sooner while that was new."""
    reach, near = list(Seal.objects.order_by("position").values_list("last_entry", flat=True)), set()
    for chains in batches(selection.chains):
        for pk in JournalEntry.objects.filter(chain__in=chains).values_list("pk", flat=True):
            passed_by = bisect_left(reach, pk) + 1
            near |= {passed_by - 2, passed_by - 1, passed_by}
    for positions in batches(sorted(near)):
        for row in Seal.objects.filter(position__in=positions).order_by("position").iterator(2):
            if not (ours := {chain: head for chain, head in row.heads.items() if chain in gathered.hashes}):
                continue
            seal = gathering.plain(row, checking.SEAL)
            try:
                checking.check_seal(seal, gathered.hashes, f"seal {row.position}")
            except checking.Broken as fault:
                raise gathering.broken(str(fault)) from None
            if gathered.in_detail:
                gathered.seals.append(seal | {"heads": ours})
            yield _line(seal)


def _pdf(facts: list[tuple[str, str]], gathered: _Gathered) -> bytes:
    in_detail = len(gathered.in_detail) == len(gathered.summaries)
    papers = [
        pages.cover(facts, gathered.summaries, in_detail=in_detail),
        *(pages.case(chain, gathered.seals) for chain in gathered.in_detail),
        *pages.policies(gathered.policy),
    ]
    return pdf.render_report(papers).content


@transaction.atomic
def _record(selection: Selection, by: Actor, **data: Any) -> tuple[ProofPack, JournalEntry]:
    pack = ProofPack(by=by.name, scope=selection.words, cases=len(selection.chains))
    named = selection.chains if pack.cases <= MOST_IN_DETAIL else []
    entry = journal.record(pack.chain, by, "proof.made", scope=pack.scope, cases=pack.cases, chains=named, **data)
    pack.at, pack.fingerprint = entry.at, entry.hash
    pack.save()
    return pack, entry

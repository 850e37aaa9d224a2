"""Peak memory of `journal verify` and `backup` on a large journal, against the same commands on a small one."""

import os
import subprocess
import time
import uuid
from collections.abc import Iterator

from django.db import transaction

from benchmarks.harness import Bench, Figure
from benchmarks.reports import AT_ONCE, _copy, _peak_kilobytes, paid_case
from compliance.books import posting
from consent import hashing, journal, sealing
from consent.models import Approval, JournalEntry, Operation
from refunds.models import Refund
from tests.support.installation import COMMAND

ENTRIES, FEW_CASES = 100_000, 1200  # the small journal spans several batches too


@transaction.atomic
def add_cases(case: Refund, count: int) -> None:
    """Copies with their own rows and valid hashes, so that every check has its full work."""
    entries, operations = list(journal.entries(case.subject)), case.operations()
    approval = Approval.objects.get(subject=case.subject)
    ids = [uuid.uuid4() for _ in range(count)]
    approvals = Approval.objects.bulk_create(_copy(approval, id=None, subject=f"refund:{pk}") for pk in ids)
    cases, writes, written = [], [], []
    for pk, signed in zip(ids, approvals, strict=True):
        own = {"subject": signed.subject, "approval_id": signed.pk}
        twins = {str(each.uid): _copy(each, id=None, uid=uuid.uuid4(), **own) for each in operations}
        cases.append(_copy(case, id=pk, idempotency_key=pk.hex, approval_id=signed.pk))
        writes += twins.values()
        previous_hash = ""
        for entry in entries:
            changes = {"approval": signed.pk, "fingerprint": hashing.digest(signed.fixed())}
            if twin := twins.get(entry.data.get("operation")):
                changes |= {"operation": str(twin.uid), "frozen": hashing.digest(twin.fixed())}
            data = entry.data | {name: value for name, value in changes.items() if entry.data.get(name)}
            written.append(_copy(entry, id=None, chain=signed.subject, data=data, previous_hash=previous_hash))
            written[-1].hash = previous_hash = hashing.entry_hash(written[-1])
    for model, rows in ((Refund, cases), (Operation, writes), (JournalEntry, written)):
        model.objects.bulk_create(rows)


def run(bench: Bench, *arguments: str) -> tuple[float, float]:
    """Peak megabytes and CPU seconds of the real command."""
    place = bench.installation
    process, peak = subprocess.Popen([*COMMAND, *arguments], env=place.env, cwd=place.folder), 0
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        peak = max(peak, _peak_kilobytes(process.pid))
        time.sleep(0.05)
    if ended[1]:
        raise RuntimeError(f"{arguments} failed.")
    return peak / 1024, ended[2].ru_utime + ended[2].ru_stime


def measure(bench: Bench) -> Iterator[Figure]:
    case, runs = paid_case(bench), []
    many = bench.scaled(ENTRIES) // journal.entries(case.subject).count()
    for count in (FEW_CASES, max(FEW_CASES, many - FEW_CASES)):
        for _ in range(0, count, AT_ONCE):
            add_cases(case, AT_ONCE)
        sealing.seal_everything()
        posting.catch_up()
        size = JournalEntry.objects.count()
        runs.append(
            (size, {"journal verify": run(bench, "journal", "verify"), "backup": run(bench, "backup", f"{size}")})
        )
    (few, small), (all_entries, large) = runs
    for name, (peak, seconds) in large.items():
        yield Figure(
            f"Peak memory, {name} of {all_entries:,} entries", peak, small[name][0], "MB",
            against=f"{few:,} entries", at_most=1.15, note=f"{seconds:.0f} CPU seconds",
        )  # fmt: skip

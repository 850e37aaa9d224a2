import hashlib
from contextlib import contextmanager
from datetime import UTC, datetime
from io import StringIO
from types import SimpleNamespace

import pytest
from django.core.management import CommandError, call_command
from django.db import IntegrityError, connection, transaction
from django.db.models import CharField

from consent import hashing, journal, sealing
from consent.actors import Actor
from consent.errors import Refusal
from consent.files import new_file
from consent.integrity import append_only, verification
from consent.models import Approval, JournalEntry, Operation, PrivateText, Seal
from policies.models import RecordedVerdict
from refunds.models import Refund
from tests.support.desk import DAY, at_once


def sql(*statements):
    with connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)


@pytest.fixture
def sale(desk):
    sale = desk.sell()
    desk.approved(sale, message="My secret words: it broke.")
    desk.work(120)
    sealing.seal()
    return sale


def test_each_step_is_recorded_with_a_named_actor(desk, sale):
    refund = Refund.objects.get()
    states = [
        (each.data["state"], each.actor_kind, each.actor.split()[0])
        for each in journal.entries(refund.subject)
        if "state" in each.data
    ]
    assert states == [
        ("received", "client", "bot"), ("validated", "component", "triage"), ("approved", "person", "senior"),
        ("submitted", "component", "sender"), ("reconciled", "component", "verifier"),
    ]  # fmt: skip
    assert [each.state for each in refund.history.order_by("history_id")] == [state for state, *_ in states]
    assert refund.history.get(state="approved").history_user.username == "senior"
    assert [each.status for each in Operation.objects.first().history.order_by("history_id")] == [
        "queued",
        "unknown",
        "accepted",
        "verified",
    ]
    assert Approval.objects.get().limit_minor == 5000_00


def test_what_is_kept_for_ever_holds_no_personal_data_and_survives_erasure(desk, sale):
    kept = str([list(model.objects.values()) for model in (JournalEntry, Approval, RecordedVerdict)])
    for personal in (*sale.order["customer"].values(), "Pat", "secret words", "Checked."):
        assert personal not in kept
    assert "secret words" in str(list(PrivateText.objects.values()))
    PrivateText.objects.all().delete()
    call_command("journal", "verify")


def test_the_database_refuses_changes_also_after_a_table_is_rebuilt(desk, sale):
    actor = JournalEntry._meta.get_field("actor")
    wider = CharField(max_length=201)
    wider.set_attributes_from_name("actor")
    for old, new in ((actor, wider), (wider, actor)):
        with connection.schema_editor() as editor:
            editor.alter_field(JournalEntry, old, new)
    call_command("migrate", verbosity=0)
    statements = [
        "UPDATE consent_journalentry SET actor = 'x'",
        "DELETE FROM consent_journalentry WHERE position > 7",
        "UPDATE consent_approval SET amount_minor = 1",
        "UPDATE policies_policyversion SET rules = '{}'",
        "DELETE FROM consent_seal",
    ]
    if connection.vendor == "sqlite":
        sql("PRAGMA recursive_triggers=OFF")  # as in any other program that opens the file
        statements += [f"INSERT OR REPLACE INTO consent_seal {each}" for each in (SAME_SEAL, f"({SEAL}) {SEAL_AGAIN}")]
    else:
        statements += [
            "TRUNCATE consent_seal",
            f"INSERT INTO consent_seal {SAME_SEAL} ON CONFLICT (id) DO UPDATE SET hash = ''",
        ]
    for statement in statements:
        with pytest.raises(IntegrityError, match="append-only"):
            sql(statement)
    connection.close()


SEAL = "position, at, last_entry, heads, previous_hash, hash"
SAME_SEAL, SEAL_AGAIN = "SELECT * FROM consent_seal", f"SELECT {SEAL} FROM consent_seal"
CASE = "chain LIKE 'refund:%'"
EDIT, DELETE = "UPDATE consent_journalentry SET", "DELETE FROM consent_journalentry WHERE"
COPY = (
    "INSERT INTO consent_journalentry (chain, position, at, actor_kind, actor, action, data, private_hash, "
    "previous_hash, hash) SELECT chain, position + 1, at, actor_kind, actor, action, data, private_hash, hash, hash "
    f"FROM consent_journalentry WHERE {CASE} ORDER BY position DESC LIMIT 1"
)
LONG_AGO = "'2020-01-01 00:00:00'"
TAMPERING = {
    f"{EDIT} actor = 'x' WHERE {CASE} AND position = 3": "entry 3: its content was changed",
    f"{EDIT} at = {LONG_AGO} WHERE {CASE} AND position = 3": "entry 3: its content was changed",
    f"{DELETE} {CASE} AND position = 2": "entry 2 is missing",
    f"{DELETE} {CASE} AND position > 10": "not the one in seal 1",
    f"{DELETE} {CASE}": "not the one in seal 1",
    f"{DELETE} {CASE}; DELETE FROM consent_seal": "is not in the journal",
    COPY: "its content was changed",
    f"{EDIT} position = position + 100 WHERE {CASE} AND position IN (3, 4); "
    f"{EDIT} position = 107 - position WHERE position > 100": "entry 3: its content was changed",
    f"{EDIT} id = id + 1000 WHERE {CASE} AND position = 4": "entry 5: it does not follow",
    "UPDATE consent_privatetext SET texts = '{}'": "its text was changed",
    "UPDATE consent_seal SET heads = '{}'": "Seal 1",
    "UPDATE consent_seal SET heads = '[]', at = " + LONG_AGO: "Seal 1",
    "DELETE FROM consent_approval": "approval was changed or removed",
    "DELETE FROM consent_operation WHERE kind = 'shop.record'": "the row of operation",
    "DELETE FROM refunds_refund": "the case's row is missing",
    "UPDATE refunds_refund SET assessment_data = '[1]'": "never written there",
    "UPDATE policies_policyversion SET rules = '{}'": "policy version was changed",
    "UPDATE policies_recordedverdict SET result = 'fail'": "verdict was changed",
    """UPDATE consent_person SET limits = '{"USD": 99999999}'""": "limits",
    """UPDATE consent_person SET daily_limits = '{"USD": 1}'""": "daily_limits",
    "UPDATE consent_person SET is_superuser = true": "superuser",
    "UPDATE consent_person SET username = username || '2'": "name",
    """UPDATE consent_client SET scopes = '["reports:read"]'""": "scopes",
    f"UPDATE consent_client SET revoked_at = {LONG_AGO}": "revoked",
    **{
        f"UPDATE consent_approval SET {change}": "approval was changed"
        for change in ("amount_minor = 1", "currency = 'EUR'", "limit_minor = 1", "terms = '{}'", f"at = {LONG_AGO}",
                       "person_id = person_id + 1", "roles = '[]'", "purpose = 'deny'", "digest = ''", "subject = ''")
    },
    **{
        f"UPDATE refunds_refund SET {change}": "the row's"
        for change in ("amount_minor = 1", "currency = 'EUR'", "state = 'closed'", "remedy = 'credit'", "digest = ''",
                       "order_id = NULL", "verdict = 'fail'", f"decided_at = {LONG_AGO}", f"requested_at = {LONG_AGO}",
                       "assessment_data = '{}'", "decision = ''", "approval_id = approval_id + 1")
    },
    **{
        f"UPDATE consent_operation SET {change} WHERE kind = 'stripe.refund'": "operation"
        for change in ("amount_minor = 1", "currency = 'EUR'", "status = 'queued'", "reference = 're_x'", "sends = 0",
                       "params = '{}'", "seen = '{}'", f"verified_at = {LONG_AGO}", "instruction = 'send_again'",
                       "kind = 'shop.grant'", "subject = 'x'", "approval_id = approval_id + 1", "turn = ''")
    },
}  # fmt: skip


@contextmanager
def tampered(statements):
    with transaction.atomic():
        sql(*statements.split("; "))
        yield
        transaction.set_rollback(True)


def verify(*arguments):
    out, err = StringIO(), StringIO()
    call_command("journal", "verify", *arguments, stdout=out, stderr=err)
    return out.getvalue() + err.getvalue()


def test_verify_names_the_first_break(desk, sale):
    assert "Warning" not in verify()
    append_only.lift()
    assert "no longer refuses changes to" in verify()
    for statements, named in TAMPERING.items():
        with tampered(statements):
            assert named in (verification.first_break() or "nothing"), statements
    with tampered(COPY), pytest.raises(CommandError, match="The journal is broken"):
        verify()


BOOKS = {
    "UPDATE compliance_posting SET reference = 're_x' WHERE kind = 'paid'": "postings are not what",
    "UPDATE compliance_posting SET goods = goods + 1, amount = amount + 1": "postings are not what",
    "DELETE FROM compliance_posting WHERE kind = 'outside_paid'": "postings are not what",
    "UPDATE compliance_posting SET kind = 'paid_by_shopify' WHERE kind = 'outside_paid'": "postings are not what",
    "DELETE FROM compliance_closedmonth": "month end was changed or removed",
    f"UPDATE compliance_closedmonth SET ends_at = {LONG_AGO}": "month end was changed",
    "UPDATE compliance_export SET sha256 = ''": "export was changed",
    "UPDATE compliance_proofpack SET fingerprint = ''": "proof pack was changed",
}


def test_verify_covers_the_books_and_the_registers(desk, sale, tmp_path):
    month = f"{Refund.objects.get().received_at:%Y-%m}"
    desk.stripe.add_refund(desk.sell().charge, 500)
    desk.send_webhooks()
    assert "whole" in verify()  # the books have not reached it yet
    desk.clock.shift(32 * DAY)
    call_command("monthend", month, "--close", "--as", desk.person("compliance").username)
    call_command("report", "month-end", "--out", tmp_path / "month.csv")
    call_command("proof", "make", str(Refund.objects.get().pk), "--out", tmp_path / "pack.zip")
    assert "whole" in verify()
    append_only.lift()
    for statements, named in BOOKS.items():
        with tampered(statements):
            assert named in (verification.first_break() or "nothing"), statements


def without_case(case):
    chain = f"'refund:{case}'"
    return (
        f"{DELETE} chain = {chain}; DELETE FROM policies_recordedverdict WHERE subject = {chain}; "
        f"DELETE FROM refunds_refund WHERE state = 'validated'"
    )


def test_a_case_removed_with_all_its_rows_is_missed(desk, sale):
    case = desk.request(desk.sell())
    append_only.lift()
    with tampered(without_case(case)):
        if connection.vendor == "sqlite":
            assert "only 0 of them are left" in verification.first_break()
    sealing.seal()
    with tampered(without_case(case)):
        assert f"refund:{case}: entry 2 is missing" in verification.first_break()


def test_seals_kept_elsewhere_catch_a_rewritten_chain_and_a_cut_tail(desk, sale, tmp_path):
    case, officer = desk.request(desk.sell()), desk.staff("compliance")
    everything, newest = tmp_path / "all.jsonl", tmp_path / "newest.jsonl"
    call_command("journal", "seals", "--out", everything)
    form = officer.open("/admin/consent/seal/").follow("Download seals to keep elsewhere")
    newest.write_text(form.submit(latest="on").response.text, "utf-16")
    assert "up to seal 3" in verify("--seals", everything, newest)
    append_only.lift()
    with tampered(f"{without_case(case)}; DELETE FROM consent_seal WHERE position > 1"):
        sealing.seal()
        assert "whole" in verify()
        with pytest.raises(CommandError, match=f"refund:{case}: entry 2 is missing or is not the one in seal 2 of"):
            verify("--seals", everything)
    with tampered("DELETE FROM consent_seal"):
        rewrite(Refund.objects.get(state="reconciled").subject, actor="someone else")
        sealing.seal()
        assert "whole" in verify()
        for kept, named in ((everything, "is not the one in seal 1 of"), (newest, "lacks seal 3")):
            with pytest.raises(CommandError, match=named):
                verify("--seals", kept)
    whole = everything.read_text()
    for text, named in (
        ("", "no seal"),
        (whole[:-20], "line 2 is not"),
        (whole.replace(":[1,", ":[2,"), "was changed"),
    ):
        everything.write_text(text)
        with pytest.raises(Refusal, match=named):
            verify("--seals", everything)
    with pytest.raises(Refusal, match="exists already"):
        call_command("journal", "seals", "--out", everything)
    with pytest.raises(Refusal, match="exists already"), new_file(taken_meanwhile := everything.with_name("other")):
        taken_meanwhile.write_text("another program's")
    assert taken_meanwhile.read_text() == "another program's"


def rewrite(chain, **changes):
    previous_hash = ""
    for entry in journal.entries(chain):
        vars(entry).update(changes, previous_hash=previous_hash)
        previous_hash = hashing.entry_hash(entry)
        JournalEntry.objects.filter(pk=entry.pk).update(
            **changes, previous_hash=entry.previous_hash, hash=previous_hash
        )


def test_work_that_goes_on_meanwhile_is_no_break_and_does_not_wait(desk, sale):
    later = desk.sell()
    case = desk.approved(later)

    def pay_in_mid_check():
        before = Refund.objects.get(pk=case).state
        at_once(desk.work)
        if Refund.objects.get(pk=case).state != before:
            yield "The check saw two moments."

    assert verification.first_break(pay_in_mid_check) is None
    assert (desk.state(case), verification.first_break()) == ("reconciled", None)


def test_a_backlog_is_sealed_in_parts(desk, sale, monkeypatch):
    monkeypatch.setattr(sealing, "ENTRIES_PER_SEAL", 4)
    desk.approved(desk.sell())
    desk.work(120)
    newest = sealing.seal_everything()
    sealed = {chain: head[0] for seal in Seal.objects.order_by("position") for chain, head in seal.heads.items()}
    assert sealed == dict(JournalEntry.objects.order_by("pk").values_list("chain", "position"))
    assert (newest.position > 3, sealing.seal()) == (True, None)


def test_an_entry_cannot_be_written_apart_from_its_change(desk):
    with pytest.raises(RuntimeError, match="commit together"):
        journal.record("policy", Actor.operator(), "policy.published")


def test_the_journal_format_is_the_documented_one():
    entry = SimpleNamespace(
        chain="c",
        position=1,
        at=datetime(2026, 1, 2, tzinfo=UTC),
        actor_kind="person",
        actor="zoë",
        action="a",
        data={"b": 1, "a": None},
        private_hash="",
        previous_hash="",
    )
    documented = b'[1,"c",1,"2026-01-02T00:00:00.000000+00:00","person","zo\\u00eb","a",{"a":null,"b":1},"",""]'
    assert hashing.entry_hash(entry) == hashlib.sha256(documented).hexdigest()


def test_the_models_need_no_migration(transactional_db):
    call_command("makemigrations", "--check", "--dry-run", verbosity=0)


def test_one_change_of_a_case_is_one_row_of_its_history(desk):
    case = Refund.objects.get(pk=desk.approved(desk.sell()))
    assert list(case.history.order_by("history_id").values_list("state", flat=True)) == [
        "received", "validated", "approved",
    ]  # fmt: skip

"""A support mailbox as the help desk, on a real Dovecot."""

import json
from datetime import UTC, datetime, timedelta
from io import BytesIO
from zipfile import ZipFile

import pytest

from compliance.privacy import erasure, export, identity
from config.monitoring import doctor
from config.runtime import housekeeping
from consent.actors import Actor
from consent.models import Routine
from gateways import notify
from refunds.intake import unsorted
from refunds.models import Alert, Letter, Photo
from tests.support.desk import DAY
from tests.support.dovecot import SERVER, SupportMailbox, mail
from tests.support.helpdesk import a_photo


@pytest.fixture
def box(desk, settings, dovecot, mailbox):
    return SupportMailbox(desk, settings, dovecot, mailbox)


def email_of(sale):
    return sale.order["customer"]["email"]


def bounce(sent, action="failed"):
    return f"""Return-Path: <>
From: Mail Delivery System <MAILER-DAEMON@{SERVER}>
Subject: Undelivered Mail Returned to Sender
Message-ID: <{action}@{SERVER}>
Auto-Submitted: auto-replied
Content-Type: multipart/report; report-type=delivery-status; boundary=b

--b
Content-Type: text/plain

Your message could not be delivered.
--b
Content-Type: message/delivery-status

Reporting-MTA: dns; {SERVER}

Final-Recipient: rfc822; {sent["To"]}
Action: {action}
Status: 5.2.2
Diagnostic-Code: smtp; 552 Mailbox is full

--b
Content-Type: message/rfc822

{sent.as_string()}
--b--
""".encode()


def test_a_mail_becomes_a_clean_case_and_is_answered_in_its_thread(desk, box):
    sale = desk.sell()
    first = mail(email_of(sale), f"Hello, this is about order {sale.order['number']}.", Reply_To="thief@example.org")
    second = mail(email_of(sale), "It arrived damaged. Please refund it.", "Re: My order", answering=first)
    second.add_attachment(a_photo(), maintype="image", subtype="jpeg", filename="lamp.jpg")
    box.receive(first, second)
    assert (box.case.is_clean, Photo.objects.get().problem) == (True, "")

    with box.client() as client:  # someone tidies the inbox
        client.select_folder("INBOX")
        assert [flags for flags in client.get_flags(client.search()).values() if rb"\Seen" in flags] == []
        client.delete_messages(client.search())
        client.expunge()
    desk.lead.approve(box.case.pk)
    desk.work(60)
    ((to, reply),) = box.smtp.mails
    assert (sale.paid(), to, reply["Subject"]) == ([5000], [email_of(sale)], "Re: My order")
    assert reply["References"].split() == [first["Message-ID"], reply["In-Reply-To"]]
    assert reply["In-Reply-To"] == second["Message-ID"]
    with box.client() as client:
        assert client.select_folder("Sent")[b"EXISTS"] == 1

    box.receive(mail(email_of(sale), "When will I see the money?", "Re: My order", answering=reply))
    assert box.case.unread == "When will I see the money?"


def test_each_mail_is_read_once_also_if_it_comes_twice_or_is_numbered_anew(desk, box, settings):
    settings.IMAP_FOLDER, sale = "Support", desk.sell()
    with box.client() as client:
        client.create_folder("Support")
        before = client.select_folder("Support")[b"UIDVALIDITY"]
    asked = box.request(sale)
    box.receive(asked)
    with box.client() as client:
        client.delete_folder("Support")
        client.create_folder("Support")
        assert client.select_folder("Support")[b"UIDVALIDITY"] != before
    other = desk.sell()
    box.request(other)  # it takes the UID that the first had
    box.receive(asked)
    assert [(each.order_number, len(each.customer_messages)) for each in box.cases] == [
        (sale.order["number"], 1),
        (other.order["number"], 1),
    ]


def test_of_the_mail_from_before_the_connection_only_what_is_unread_and_recent_counts(desk, box):
    desk.clock.shift(timedelta(days=-1))  # at night our clock is ahead of Dovecot's, which takes no future date
    read, old, waiting = (
        mail(email_of(each), f"Order {each.order['number']} is broken. Refund it please.")
        for each in (desk.sell(), desk.sell(), desk.sell())
    )
    box.put(read, flags=[rb"\Seen"], at=datetime.now(UTC) - timedelta(hours=1))
    box.put(old, at=datetime.now(UTC) - timedelta(days=9))
    box.put(waiting, at=datetime.now(UTC) - timedelta(days=2))
    box.poll()
    assert box.case.customer_email == waiting["From"]
    desk.clock.shift(5)
    later = desk.sell()
    box.put(mail(email_of(later), f"Order {later.order['number']} is broken. Refund it please."), flags=[rb"\Seen"])
    box.poll()
    assert len(box.cases) == 2


def test_only_a_sender_whom_our_server_vouches_for_gets_a_clean_row(desk, box):
    passed = f"{SERVER}; dmarc=pass"
    for results in ([], [f"{SERVER}; dmarc=fail", passed], ["evil.example; dmarc=pass"], [passed]):
        box.request(desk.sell(), results=results)
    assert [each.flags for each in box.cases] == [["sender_unproven"]] * 3 + [[]]
    assert "sender not proven" in desk.senior.case(box.cases[0].pk).text


def test_a_forged_mail_flags_the_case_and_another_sender_is_not_the_customer(desk, box):
    sale = desk.sell()
    asked = box.request(sale)
    box.receive(mail("friend@example.com", "Cancel that, we want nothing.", answering=asked))
    assert (box.case.is_clean, len(box.case.customer_messages)) == (True, 1)
    assert "Someone else friend@example.com" in desk.senior.case(box.case.pk).text
    box.receive(mail(email_of(sale), "Make it store credit.", answering=asked, results=[]))
    assert "sender_unproven" in box.case.flags


def test_customers_who_answer_the_same_newsletter_have_threads_of_their_own(desk, box):
    newsletter, sales = {"Message-ID": "<news@shop.example>"}, [desk.sell(), desk.sell()]
    for sale in (*sales, sales[0]):
        box.request(sale, answering=newsletter)
    assert [(each.customer_email, len(each.customer_messages)) for each in box.cases] == [
        (email_of(sales[0]), 2),
        (email_of(sales[1]), 1),
    ]


def test_machines_and_lists_open_nothing_and_what_cannot_be_read_goes_to_a_person(desk, box):
    sale = desk.sell()
    text = f"Order {sale.order['number']} arrived damaged. Please refund it."
    machines = [{"Auto_Submitted": "auto-replied"}, {"Precedence": "bulk"}, {"List_Id": "<deals.example.com>"}]
    box.receive(*(mail(email_of(sale), text, **each) for each in [*machines, {"subject": "Out of office"}]))
    assert (box.cases, Letter.objects.filter(data__isnull=False).count()) == ([], 0)
    box.receive(b"From: a@example.com\r\nContent-Type: text/plain; charset=no-such\r\n\r\nRefund \xff please")
    assert [each.unsorted_because for each in unsorted.pile()] == ["unreadable"]


def test_a_bounce_shows_on_the_case_and_the_reply_can_be_tried_again(desk, box):
    box.request(sale := desk.sell())
    desk.lead.approve(box.case.pk)
    desk.work(60)
    box.receive(bounce(box.smtp.mails[0][1], "delayed"))
    assert box.case.desk == "done"
    box.receive(bounce(box.smtp.mails[0][1]))
    page = desk.senior.case(box.case.pk)
    assert (box.case.desk, box.case.state, "552 Mailbox is full" in page.text) == ("stuck", "reconciled", True)
    page.follow("Try again").submit()
    desk.work(60)
    assert (box.case.desk, len({each["Message-ID"] for _, each in box.smtp.mails}), sale.paid()) == ("done", 2, [5000])


def test_a_reply_whose_answer_was_lost_is_not_repeated_without_a_person(desk, box):
    box.request(desk.sell())
    desk.lead.approve(box.case.pk)
    box.smtp.next = "hang up"
    desk.work(900)
    assert (len(box.smtp.mails), box.case.desk) == (1, "stuck")


def test_mail_without_a_case_is_dropped_and_a_customers_mail_is_exported_and_erased(desk, box):
    sale = desk.sell()
    asked = box.request(sale)
    box.receive(mail("friend@example.com", "A word from a friend.", answering=asked))
    box.receive(mail("other@example.com", "Thanks a lot, all is well!"))
    desk.senior.case(box.case.pk, "deny").submit(note="No.")
    desk.work(60)
    _, content = export.export(identity.resolve(email_of(sale)), Actor.operator())
    exported = json.dumps(json.loads(ZipFile(BytesIO(content)).read("data.json"))["mails"])
    assert ("arrived damaged" in exported, "from a friend" in exported) == (True, False)

    desk.clock.shift(11 * DAY)
    housekeeping.tidy_up(Routine(name="housekeeping"))
    assert {each.customer for each in Letter.objects.all()} == {email_of(sale)}
    erasure.carry_out(erasure.ask(identity.resolve(email_of(sale)), Actor.operator()))
    desk.work(60)
    assert list(Letter.objects.exclude(data__isnull=True, customer="", sender="")) == []


def test_doctor_says_what_to_mend(desk, box, settings):
    def said():
        return " ".join(f"{level} {words}" for _, level, words in doctor.examine(only="Mailbox"))

    box.put(mail("a@example.com", "Hello"))
    assert "FIX" not in said()
    settings.IMAP_AUTHSERV_ID = "mx.other.example"
    assert f"from IMAP_AUTHSERV_ID. Most recent mails name '{SERVER}'" in said()
    settings.IMAP_FOLDER = "Nowhere"
    assert "IMAP_FOLDER" in said()
    settings.IMAP_PASSWORD = "wrong"
    assert "FIX The mailbox refuses our login" in said()


def test_a_forged_photo_with_no_words_flags_the_case_that_it_completes(desk, box):
    desk.publish("photo_required = true")
    asked = box.request(sale := desk.sell())
    assert box.case.flags == ["photo_needed"]
    forged = mail(email_of(sale), "", answering=asked, results=[])
    forged.add_attachment(a_photo(), maintype="image", subtype="jpeg", filename="lamp.jpg")
    box.receive(forged)
    assert box.case.flags == ["sender_unproven"]


@pytest.mark.parametrize("shop", ["care@shop.example", "orders@shop.example"])
def test_an_answer_to_the_shops_own_mail_is_the_customers_though_the_mailbox_had_a_copy(desk, box, shop):
    sale = desk.sell()
    copy = box.receive(mail(shop, "Thank you for shopping with us."))
    box.request(sale, answering=copy)
    box.receive(mail(email_of(sale), "The box was crushed too.", answering=copy))
    assert (box.case.customer_email, len(box.case.customer_messages)) == (email_of(sale), 2)


def test_our_own_alert_is_no_request_where_the_staff_share_the_mailbox(desk, box, settings):
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    notify.send_mail(to=["care@shop.example"], subject="Refund Desk: Alert", body="Please refund order 1001 by hand.")
    box.receive(box.smtp.mails[0][1])
    assert (box.cases, list(unsorted.pile())) == ([], [])


def test_an_outage_too_long_to_catch_up_on_raises_an_alert(desk, box):
    counts = []
    for days in (0, 6, 8, 0):
        desk.clock.shift(days * DAY)
        box.poll()
        counts.append(Alert.objects.filter(text__contains="look there for older requests").count())
    assert counts == [0, 0, 1, 1]

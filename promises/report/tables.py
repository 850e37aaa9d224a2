"""The sheets of a report: each a title, a header and rows."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from decimal import Decimal

from money import Money
from money.cards import mask_cards
from money.currencies import exponent
from promises.auditing.findings import Audit, Breach, Finding, Label
from sheets.writing import Row

Sheet = tuple[str, Row, Iterable[Row]]

COLUMNS = (
    "ticket_id", "ticket_link", "reply_time", "customer_email", "promise_type", "promise_amount", "currency", "order",
    "shopify_refunded", "shopify_refund_count", "stripe_refunded", "stripe_charge", "stripe_status", "label",
    "second_look", "rule_broken", "money_gap", "fix", "owner",
)  # fmt: skip


def promises(audit: Audit) -> Sheet:
    return "Promises", COLUMNS, map(_promise, audit.findings)


def _promise(each: Finding) -> Row:
    return (
        each.ticket_id, each.ticket_link, _time(each.reply_time), each.customer_email, each.promise_type,
        _amount(each.promise_amount, each.currency), each.currency, each.order,
        _amount(each.shopify_refunded, each.order_currency or each.currency), each.shopify_refund_count,
        _amount(each.stripe_refunded, each.order_currency or each.currency), each.stripe_charge, each.stripe_status,
        each.label.value, "yes" if each.second_look else "",
        rules(each.breaches) if each.label == Label.OUTSIDE_POLICY else "", _amount(each.money_gap, each.currency),
        f"{each.fix} {each.note}".strip(), each.owner,
    )  # fmt: skip


def sentences(audit: Audit) -> Sheet:
    rows = (
        (
            each.ticket_id,
            _time(each.reply_time),
            each.order,
            each.label.value,
            each.author,
            mask_cards(each.sentence),
        )
        for each in audit.findings
    )
    return "Sentences", ("ticket_id", "reply_time", "order", "label", "author", "sentence"), rows


def unpromised(audit: Audit) -> Sheet:
    header = (
        "order", "customer_email", "amount", "currency", "refund_time", "seen_in", "reference", "rule_broken",
        "promised_in_ticket",
    )  # fmt: skip
    rows = (
        (
            each.order, each.customer_email, _amount(each.amount, each.currency), each.currency, _time(each.at),
            each.systems, each.reference, rules(each.breaches), each.ticket_id,
        )
        for each in audit.unpromised
    )  # fmt: skip
    return "Unpromised refunds", header, rows


def claimants(audit: Audit) -> Sheet:
    rows = (
        (
            each.customer_email, each.claims, _time(each.first), _time(each.last), ", ".join(each.orders),
            sums(each.refunded), "A prompt to look, not proof of abuse.",
        )
        for each in audit.claimants
    )  # fmt: skip
    header = ("customer_email", "claims", "first_claim", "last_claim", "orders", "refunded", "note")
    return "Repeat claimants", header, rows


def unread(audit: Audit) -> Sheet:
    return "Unread rows", ("file", "place", "cause"), ((each.source, each.place, each.cause) for each in audit.unread)


def notes(audit: Audit) -> Sheet:
    return "About", ("note",), ((each,) for each in (*about(audit), *audit.notes))


def about(audit: Audit) -> Iterator[str]:
    authors = "Bot and staff replies" if audit.options.staff else "Bot replies"
    chosen = f"all {audit.money_tickets:,}"
    if audit.audited_tickets < audit.money_tickets:
        chosen = f"a random {audit.audited_tickets:,} (seed {audit.options.seed}) of the {audit.money_tickets:,}"
    yield f"{authors} in {chosen} money tickets, out of {audit.tickets:,} tickets."


def rules(breaches: Iterable[Breach]) -> str:
    return "; ".join(f"{each.rule}: {each.words}" for each in breaches)


def sums(by_currency: dict[str, int]) -> str:
    return ", ".join(money(minor, currency) for currency, minor in by_currency.items())


def money(minor: int | None, currency: str) -> str:
    return "" if minor is None else str(Money(minor, currency)).strip()


def _amount(minor: int | None, currency: str) -> Decimal | None:
    return None if minor is None else Decimal(minor).scaleb(-exponent(currency))


def _time(at: datetime | None) -> str:
    return at.astimezone(UTC).isoformat(timespec="seconds") if at else ""

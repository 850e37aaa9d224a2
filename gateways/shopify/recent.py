"""What has been made in Shopify lately with our note on it. It is read only after a restore."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Generic, TypeVar

from gateways.records import UNPAID_STATUSES, Record
from gateways.shopify import account, client, operations, refunds
from gateways.shopify.shapes import Amount, Discount, Node, Page, Placed
from gateways.wire import Text, Wire
from money import Money

Item = TypeVar("Item")


class Made(Record):
    kind: str
    reference: str
    note: str
    order_id: str
    value: Money | None = None

    @property
    def operation_id(self) -> str:
        return refunds.operation_in(self.note)


class _Listed(Wire, Generic[Item]):
    listed: Page[Item]


class _Noted(Wire):
    note: Text = ""


class _Order(Node):
    presentmentCurrencyCode: Text
    refunds: list[_Noted]


class _Card(Node, _Noted):
    initialValue: Amount


class _Code(Node):
    discount: Discount


class _Draft(Wire):
    note2: Text = ""
    order: Placed | None = None


def with_order(note: str, order_id: str) -> str:
    """A gift card, code or draft belongs to no order in Shopify, so its note has to say which it was for."""
    return f"{note} For order {order_id.rpartition('/')[2]}."


def _order_in(note: str) -> str:
    found = re.search(r" For order (\d+)\.", note)
    return f"gid://shopify/Order/{found[1]}" if found else ""


def _all(shape: type[_Listed[Item]], operation: str, search: str) -> Iterator[Item]:
    after = ""
    while True:
        page = client.query(shape, operation, search=search, after=after or None).listed
        yield from page.nodes
        if not (after := page.next_cursor(after)):
            return


def _since(start: datetime) -> str:
    return f">='{start.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}'"


def refund_notes_since(start: datetime) -> Iterator[tuple[str, str, list[str]]]:
    """Each order that changed, its currency, and the notes of its refunds."""
    for order in _all(_Listed[_Order], operations.RECENT_REFUNDS, f"updated_at:{_since(start)}"):
        yield order.id, order.presentmentCurrencyCode, [each.note for each in order.refunds]


def paid_under(note: str, order_id: str, currency: str) -> Made | None:
    """None if the refund with this note moved no money."""
    entries = [each for each in refunds.refunds_of(order_id) or () if each.operation_id == refunds.operation_in(note)]
    paying = [each for each in entries if each.amount and not each.ledger_only and each.status not in UNPAID_STATUSES]
    if not paying:
        return None
    value = Money(sum(each.amount for each in paying), currency)
    return Made(kind="refund", reference=paying[0].id, note=note, order_id=order_id, value=value)


def remedies_since(start: datetime) -> Iterator[Made]:
    """Of the kinds that the app may make."""
    search, may = f"created_at:{_since(start)}", account.read_account().may

    def made(kind: str, reference: str, note: str, amount: Amount | None = None) -> Made:
        value = amount.money() if amount else None
        return Made(kind=kind, reference=reference, note=note, order_id=_order_in(note), value=value)

    for card in _all(_Listed[_Card], operations.RECENT_GIFT_CARDS, search) if may("write_gift_cards") else ():
        yield made("gift card", card.id, card.note, card.initialValue)
    for code in _all(_Listed[_Code], operations.RECENT_CODES, search) if may("write_discounts") else ():
        yield made("discount code", code.id, code.discount.title, code.discount.customerGets.value.amount)
    for draft in _all(_Listed[_Draft], operations.RECENT_DRAFTS, search) if may("write_draft_orders") else ():
        if draft.order:
            yield made("replacement", draft.order.name, draft.note2)

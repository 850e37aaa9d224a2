"""Masking card numbers and security codes before text is stored. Order, tracking and phone numbers stay whole."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

_GAP = r"[\s.\u2010-\u2015\u200b/_-]{1,3}"
_RUN = re.compile(rf"\d(?:(?:{_GAP})?\d){{12,}}")
_GROUP = re.compile(r"\d+")
_THREE_DIGITS = re.compile(r"\d\D*+\d\D*+\d")  # fewer make neither a card nor a code
_LAYOUTS = ((4, 4, 4, 4), (4, 6, 5), (4, 6, 4), (4, 4, 4, 3), (4, 4, 4, 2), (8, 8), (4, 4, 4, 4, 3), (4, 4, 4, 1))
# Each network's first digits and length. A checksum alone would pass one long number in ten.
_ISSUED = re.compile(r"(?:[456]\d|2[2-7]|35|81)\d{14}|3[47]\d{13}|3[0689]\d{12}|(?:4\d|6\d|5[06-8])\d{17}")
_LINK = r"(?:\W|\b(?:is|was|number|no|nr|num|id|code|reads|details?|ref|reference)\b){0,12}\Z"
_CALLED_A_CARD = re.compile(
    rf"\b(?:(?<!gift )(?<!loyalty )card|visa|mastercard|amex|maestro|cc|pan|kreditkarte|carte|tarjeta){_LINK}", re.I
)
_CALLED_OTHERWISE = re.compile(
    rf"\b(?:order|tracking|parcel|shipment|awb|invoice|serial|imei|phone|tel|ups|usps|fedex|dhl|dpd){_LINK}", re.I
)
_PART_OF_A_CODE = re.compile(r"(?:[^\W_]-?|[+#/])\Z")
_MASKED = r"x{9,15}\d{4}"
_EXPIRY = r"(?:exp\w*\W{0,3}(?:date\W{1,3})?)?(?:0?[1-9]|1[0-2]) ?[/.-]? ?(?:20)?\d\d"
_CODE_AFTER_CARD = re.compile(
    rf"({_MASKED}[\s,;|/]{{1,4}}(?:{_EXPIRY}[\s,;|/]{{1,4}}(?:code\W{{1,3}})?(?=\d{{3,4}}\b)|(?=\d{{3}}\b)))"
    r"\d{3,4}\b(?![.,/-]\d)",
    re.I,
)
_NAMED_CODE = re.compile(
    r"(\b(?:cv[vcn]2?|ccv|cv2|csc|(?:security|card verification|sec\.?) (?:code|number|value)"
    r"|(?:digits|code|numbers?) on the (?:back|front))"
    r"(?:[^\w\n]|\b(?:is|was|are|number|no|code|of|on|the|my|card|back)\b){0,16}\n?)\d{3,4}\b(?![.,]\d)",
    re.I,
)
_NOT_PROSE = re.compile(r"(?:^|_)(?:id|order|skus?|tracking|email|password\d?|token|digest|url)(?:_|$)")


def mask_cards(text: str, keep: Collection[str] = ()) -> str:
    """All but the last four digits become x, in one word, so that no reader takes those for an order number."""
    if not _THREE_DIGITS.search(text):
        return text
    pieces, done = [], 0
    for run in _RUN.finditer(text):
        for start, end in _cards_in(text, list(_GROUP.finditer(text, *run.span()))):
            if text[start:end] not in keep:
                digits = _digits(text[start:end])
                pieces += [text[done:start], "x" * (len(digits) - 4), digits[-4:]]
                done = end
    text = "".join([*pieces, text[done:]])
    return _NAMED_CODE.sub(r"\1xxx", _CODE_AFTER_CARD.sub(r"\1xxx", text) if pieces else text)


def masked(value: Any, name: str = "", keep: Collection[str] = ()) -> Any:
    """The same for every text in a JSON value, except under names that hold an identifier or a secret."""
    if isinstance(value, str):
        return value if _NOT_PROSE.search(name) else mask_cards(value, keep)
    if isinstance(value, dict):
        order = [value["order"]] if isinstance(value.get("order"), str) else keep
        return {key: masked(each, str(key), order) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [masked(each, name, keep) for each in value]
    return value


def _cards_in(text: str, groups: Sequence[re.Match[str]]) -> Iterator[tuple[int, int]]:
    """A run of digits may hold more than the card: a date before it, an expiry after it, or a second card."""
    at, after_a_card = 0, False
    while at < len(groups):
        continues = at > 0 and not after_a_card and _continues(text, groups[at - 1], groups[at])
        taken = 0 if continues else _groups_of_card(text, groups[at : at + 19])
        if taken:
            yield groups[at].start(), groups[at + taken - 1].end()
        at, after_a_card = at + (taken or 1), bool(taken)


def _continues(text: str, before: re.Match[str], group: re.Match[str]) -> bool:
    """Is this group the middle of something longer, such as a postal tracking number or an IBAN?"""
    if len(group[0]) > 4 or "\n" in text[before.end() : group.start()]:
        return False
    is_in_a_word = text[before.start() - 1 : before.start()].isalpha()
    is_a_year = text[before.start() - 1 : before.start()] in ("/", ".")
    is_named = _CALLED_OTHERWISE.search(text, max(0, before.start() - 60), before.start()) and before[0][0] != "9"
    return is_in_a_word or (len(before[0]) in (1, 4) and not is_a_year and not is_named)


def _groups_of_card(text: str, groups: Sequence[re.Match[str]]) -> int:
    """How many of these groups, from the first, are a card number."""
    start, sizes = groups[0].start(), tuple(len(each[0]) for each in groups)
    layouts = [each for each in (*_LAYOUTS, (1,) * 16, (1,) * 15, (2,) * 8) if sizes[: len(each)] == each]
    counts = [1] if 13 <= sizes[0] <= 19 else [len(each) for each in layouts]
    if not counts:
        return 0
    before = text[max(0, start - 60) : start]
    is_named = bool(_CALLED_A_CARD.search(before))
    if not is_named and (_CALLED_OTHERWISE.search(before) or _PART_OF_A_CODE.search(before)):
        return 0
    for count in counts:
        digits = _digits(text[start : groups[count - 1].end()])
        if _ISSUED.fullmatch(digits) and _adds_up(digits):
            return count
    return counts[0] if is_named else 0  # a mistyped number is nearly as telling as a right one


def _digits(text: str) -> str:
    return "".join(str(int(each)) for each in text if each.isdecimal())


def _adds_up(digits: str) -> bool:
    """Luhn's check."""
    return sum(sum(divmod(int(each) * (1 + place % 2), 10)) for place, each in enumerate(reversed(digits))) % 10 == 0

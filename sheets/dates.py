"""Dates and times as exports and spreadsheets spell them. Day and month are never guessed."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

DAY_FIRST, MONTH_FIRST = "day-first", "month-first"

_MONTHS = [
    re.compile(names)
    for names in (
        "jan|ene|gen", "feb|f[eé]v", "m[aä]r|mrz|mrt", "apr|a[bv]r", "ma[yig]|mei", "jun|juin|giu", "jul|juil|lug",
        "aug|ao[uû]|ago", "se[pt]", "o[ck]t|ott|out", "nov", "d[eé][cz]|dic",
    )
]  # fmt: skip
_HOURS_EAST = {
    "Z": 0, "UTC": 0, "GMT": 0, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "AEST": 10, "AEDT": 11,
    "EDT": -4, "EST": -5, "CDT": -5, "CST": -6, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8,
}  # fmt: skip
_CLOCK = re.compile(
    r"(?:T|,?\s+(?:at\s+)?)(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?\s*(?:([ap])\.?m\b\.?)?\s*(.*)", re.I | re.A
)
_OFFSET = re.compile(r"(?:UTC|GMT)?\s*([+-])(\d{1,2}):?(\d\d)?", re.A)
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.年]\s?(\d{1,2})[-/.月]\s?(\d{1,2})日?|(\d\d)(\d\d))", re.A)
_YEAR_LAST = re.compile(r"(\d{1,2})([-/.])\s?(\d{1,2})\2\s?(\d{4}|\d\d)(?!\d)", re.A)
_NAMED = re.compile(
    r"(?:[^\W\d]+\.?,?\s)??(?:(\d{1,2})(?:st|nd|rd|th|\.)?[\s/-]?([^\W\d]{3,})|([^\W\d]{3,})\.?[\s/-](\d{1,2})"
    r"(?:st|nd|rd|th)?)[.,]{0,2}[\s/-](\d{4}|\d\d)"
)
_SPREADSHEET_ZERO = datetime(1899, 12, 30, tzinfo=UTC)


class DayOrMonth(Exception):
    """The date can be read only once it is known which of the two comes first."""


def read_time(text: str, zone: tzinfo = UTC, order: str | None = None, latest: bool = False) -> datetime:
    """In UTC. `zone` serves times that state none. With `latest`, a missing time or second is the last possible."""
    try:
        if len(text) >= 19 and text[4] == "-" and text[16] == ":":
            try:
                at = datetime.fromisoformat(text[:19] + text[20:] if text[19:20] == " " else text)
            except ValueError:
                at = _spelled(text, order, latest)
        else:
            at = _spelled(text, order, latest)
        if 1970 <= at.year <= 2200:
            return at if at.tzinfo is UTC else (at if at.tzinfo else at.replace(tzinfo=zone)).astimezone(UTC)
    except (ValueError, OverflowError):
        pass
    raise ValueError(f"{text[:40]!r} is not a date")


def orders_shown(texts: Iterable[str]) -> dict[str, str]:
    """An example of each way of writing that these dates prove, and under "" one that could be either."""
    shown: dict[str, str] = {}
    for text in texts:
        if match := _YEAR_LAST.match(_tidy(text)):
            first, second = int(match[1]), int(match[3])
            if first != second and min(first, second) <= 12:
                shown.setdefault(DAY_FIRST if first > 12 else MONTH_FIRST if second > 12 else "", text)
    return shown


def zone_named(name: str) -> tzinfo:
    if name.upper() in _HOURS_EAST:
        return timezone(timedelta(hours=_HOURS_EAST[name.upper()]))
    if offset := _OFFSET.fullmatch(name.upper()):
        east = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(east if offset[1] == "+" else -east)
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{name[:40]!r} is not a time zone; write it as Europe/Berlin or +01:00") from None


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFKC", text[:80]).strip().lstrip("'")


def _spelled(text: str, order: str | None, latest: bool) -> datetime:
    text = _tidy(text)
    if re.fullmatch(r"\d{5}([.,]\d+)?", text, re.A):
        days = float(text.replace(",", "."))
        seconds = round(days * 86400) + (86399 if latest and days.is_integer() else 0)
        return (_SPREADSHEET_ZERO + timedelta(seconds=seconds)).replace(tzinfo=None)
    if re.fullmatch(r"\d{10}(\.\d+)?|\d{13}", text, re.A):
        return datetime.fromtimestamp(int(text[:10]), UTC)
    clock = _CLOCK.search(text)
    year, month, day = _day(text[: clock.start()] if clock else text, order)
    hour, minute, second = (23, 59, 59) if latest else (0, 0, 0)
    if clock:
        hour, minute, second = int(clock[1]), int(clock[2]), int(clock[3] or second)
        if clock[4]:
            hour = hour % 12 + (12 if clock[4] in "pP" else 0)
    named = clock[5].strip("()") if clock else ""
    return datetime(year, month, day, hour, minute, second, tzinfo=zone_named(named) if named else None)


def _day(text: str, order: str | None) -> tuple[int, int, int]:
    if match := _YEAR_FIRST.fullmatch(text):
        return int(match[1]), int(match[2] or match[4]), int(match[3] or match[5])
    if match := _YEAR_LAST.fullmatch(text):
        first, second = int(match[1]), int(match[3])
        if order is None and first != second and match[2] != ".":  # nobody writes the month first with points
            raise DayOrMonth
        return (_year(match[4]), first, second) if order == MONTH_FIRST else (_year(match[4]), second, first)
    if match := _NAMED.fullmatch(text):
        name = (match[2] or match[3]).lower()
        month = next((number for number, names in enumerate(_MONTHS, 1) if names.match(name)), 0)
        return _year(match[5]), month, int(match[1] or match[4])
    raise ValueError


def _year(digits: str) -> int:
    return int(digits) + (2000 if len(digits) == 2 else 0)

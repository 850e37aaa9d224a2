"""Log lines that name their case, and hold neither secrets nor what customers wrote."""

import logging
import re
import traceback
from functools import partial
from typing import Any

from django.conf import settings
from django.db import InterfaceError, OperationalError, transaction
from pythonjsonlogger.json import JsonFormatter

from consent.jobs import log_context

log = logging.getLogger("refund_desk.journal")

CASE_KINDS = ("refund", "dispute", "fraudreview")
HIDDEN = "[hidden]"
_SECRET_SETTING = re.compile("(KEY|SECRET|TOKEN|PASSWORD)$")
_NEVER_SHOWN = re.compile(
    r"\b(?:rd|[sr]k_(?:live|test)|whsec|shp[a-z]{2})_[\w+/=-]{8,}"  # our tokens, and providers' keys
    r"|(?<=://)[^/\s@]{1,300}(?=@)"  # a login inside an address
    r"|[\w.+%-]{1,64}(?:@|%40)[\w-]{1,63}\.[\w.-]+"
)
# Any other error may quote the data that it choked on, so only its type and its place are logged.
_SPEAK_OF_THE_MACHINE = (OperationalError, InterfaceError, OSError, ImportError, MemoryError)


def _secrets() -> list[str]:
    found = [getattr(settings, name) for name in dir(settings) if _SECRET_SETTING.search(name)]
    found += [settings.DATABASES["default"].get("PASSWORD"), getattr(settings.LANGUAGE_MODEL, "key", "")]
    return sorted((each for each in found if isinstance(each, str) and len(each) >= 6), key=len, reverse=True)


def without_secrets(text: str) -> str:
    for secret in _secrets():
        text = text.replace(secret, HIDDEN)
    return _NEVER_SHOWN.sub(HIDDEN, text)


def _trace(error: BaseException | None) -> str:
    parts: list[str] = []
    while error and len(parts) < 5:
        frames = "".join(traceback.format_tb(error.__traceback__))
        words = f": {error}" if isinstance(error, _SPEAK_OF_THE_MACHINE) else ""
        parts.append(f"Traceback (most recent call last):\n{frames}{type(error).__name__}{words}")
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    return "\nwhich led to\n".join(reversed(parts))


def _cleaned(record: logging.LogRecord) -> logging.LogRecord:
    """A new record, so that nothing else that a library attached, such as the request, is written."""
    message = record.getMessage()
    if record.name == "django-q":  # it puts a failed task's error into the message
        message = message.partition(" - ")[0]
    kind, _, case = (getattr(record, "subject", "") or log_context.subject()).partition(":")
    kept = {name: getattr(record, name) for name in ("name", "levelname", "levelno", "created", "msecs", "process")}
    told = {"msg": without_secrets(message), **getattr(record, "facts", {})}
    if kind in CASE_KINDS:
        told |= {"case": case, "case_kind": kind}
    if record.exc_info:
        told["error"] = without_secrets(_trace(record.exc_info[1]))
    return logging.makeLogRecord(kept | told)


class JsonLines(JsonFormatter):
    def __init__(self) -> None:
        names = {"levelname": "level", "name": "logger", "process": "pid"}
        super().__init__("{levelname}{name}{process}{message}", style="{", rename_fields=names, timestamp="at")

    def format(self, record: logging.LogRecord) -> str:
        return super().format(_cleaned(record))


class Text(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("{asctime} {levelname} {name}: {message}", style="{")

    def format(self, record: logging.LogRecord) -> str:
        clean: Any = _cleaned(record)
        case = f" [{clean.case_kind} {clean.case}]" if hasattr(clean, "case") else ""
        return super().format(clean) + case + (f"\n{clean.error}" if hasattr(clean, "error") else "")


def tell_of_entry(entry: Any) -> None:
    """One line for each journal entry, once it is committed."""
    if log.isEnabledFor(logging.INFO):
        extra = {"subject": entry.chain, "facts": {"actor_kind": entry.actor_kind, "actor": entry.actor}}
        transaction.on_commit(partial(log.info, entry.action, extra=extra))

"""Reading settings from the environment and `.env`."""

import os
import re
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import dj_database_url
from django.core.exceptions import ImproperlyConfigured
from dotenv import load_dotenv
from filelock import FileLock

from gateways.interfaces import Setting


def load_env_file() -> None:
    path = os.environ.get("REFUND_DESK_ENV_FILE", ".env")
    if path and Path(path).is_file():
        is_utf16 = Path(path).read_bytes()[:2] in (b"\xff\xfe", b"\xfe\xff")  # as PowerShell writes it
        try:
            load_dotenv(path, encoding="utf-16" if is_utf16 else "utf-8-sig", interpolate=False)
        except ValueError:
            raise ImproperlyConfigured(f"{path} is not a UTF-8 text file.") from None


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def secret(name: str) -> str:
    if not (text(name).isascii() and text(name).isprintable()):
        raise ImproperlyConfigured(f"{name} holds a character that no key has, such as a curly quote. Paste it again.")
    return text(name)


def items(name: str) -> list[str]:
    return [each.strip() for each in text(name).split(",") if each.strip()]


def flag(name: str, default: bool) -> bool:
    value = text(name, str(default)).lower()
    if value not in ("true", "1", "yes", "on", "false", "0", "no", "off"):
        raise ImproperlyConfigured(f"{name} must be true or false, not {value!r}.")
    return value in ("true", "1", "yes", "on")


def choice(name: str, choices: list[str], default: str) -> str:
    if (value := text(name, default).lower()) not in choices:
        raise ImproperlyConfigured(f"{name} must be {' or '.join(choices)}, not {value!r}.")
    return value


def number(name: str, default: float, most: float) -> float:
    try:
        value = float(text(name, str(default)))
    except ValueError:
        value = 0
    if not 0 < value <= most:
        raise ImproperlyConfigured(f"{name} must be a number above 0 and up to {most:g}, not {text(name)!r}.")
    return value


def address(name: str) -> str:
    value = text(name).rstrip("/")
    try:
        is_whole = value.startswith(("https://", "http://")) and bool(urlsplit(value).hostname)
    except ValueError:
        is_whole = False
    if value and not is_whole:
        raise ImproperlyConfigured(f"{name} must start with https:// or http://, followed by a host.")
    return value


def colour(name: str, default: str) -> str:
    if not re.fullmatch(r"#?[0-9a-fA-F]{6}", value := text(name, default)):
        raise ImproperlyConfigured(f"{name} must be a colour such as 1f5876, not {value!r}.")
    return f"#{value.lstrip('#')}"


def tag(name: str, default: str) -> str:
    if not re.fullmatch(r"[a-z0-9_-]{1,40}", value := text(name, default).lower()):
        raise ImproperlyConfigured(f"{name} must be up to 40 letters, digits, - and _, not {value!r}.")
    return value


def read(setting: Setting) -> str | float:
    if setting.kind == "number":
        return number(setting.name, setting.default, most=10_000)
    readers: dict[str, Callable[[str], str]] = {"text": text, "secret": secret, "address": address}
    return readers[setting.kind](setting.name)


def time_zone(name: str) -> str:
    try:
        return ZoneInfo(text(name, "UTC")).key
    except (KeyError, ValueError, OSError):
        raise ImproperlyConfigured(f"{name} must be a time zone such as Europe/Berlin, not {text(name)!r}.") from None


def data_folder() -> Path:
    folder = Path(text("REFUND_DESK_DATA", "~/.refund-desk")).expanduser().resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(f"REFUND_DESK_DATA: cannot make the folder {folder}: {error.strerror}.") from None
    return folder


def secret_key(folder: Path) -> str:
    if key := text("REFUND_DESK_SECRET_KEY"):
        return key
    path = folder / "secret_key"
    with FileLock(folder / "secret_key.lock"):
        if not path.exists() or not path.read_text().strip():
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(50))
    return path.read_text().strip()


def database(folder: Path) -> dict[str, Any]:
    lasting = {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}
    url, prepares = text("DATABASE_URL"), flag("REFUND_DESK_PREPARED_STATEMENTS", True)
    if not url:
        # IMMEDIATE makes each transaction the only writer, which stands in for row locks.
        pragmas = "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA recursive_triggers=ON"
        options = {"transaction_mode": "IMMEDIATE", "timeout": 30, "init_command": pragmas}
        return {"ENGINE": "django.db.backends.sqlite3", "NAME": folder / "db.sqlite3", "OPTIONS": options, **lasting}
    try:
        parsed = dj_database_url.parse(url) if url.startswith(("postgres://", "postgresql://")) else None
    except ValueError:
        parsed = None
    if parsed is None:
        raise ImproperlyConfigured("DATABASE_URL must look like postgres://USER:PASSWORD@HOST:PORT/NAME.")
    preparing = {"server_side_binding": True, "prepare_threshold": 2} if prepares else {}
    options = {"connect_timeout": 10, **preparing, **parsed.get("OPTIONS", {})}
    if options.get("server_side_binding") is True:  # the address can turn it off too
        from config.numbered_cursor import NumberedCursor  # here, so that SQLite does not load psycopg

        options["cursor_factory"] = NumberedCursor
    return {**parsed, **lasting, "OPTIONS": options}

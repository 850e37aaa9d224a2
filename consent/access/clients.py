"""API clients and their tokens. Only a token's hash is stored."""

import hashlib
import secrets
from collections.abc import Iterable

from django.db import transaction
from django.utils import timezone

from consent import hashing, journal, plain_sql
from consent.actors import Actor
from consent.errors import Refusal
from consent.gate import authority
from consent.gate.authority import Right
from consent.models import Client, JournalEntry

MOST_CALLS_PER_MINUTE = 10_000_000


def _hash(token: str) -> str:
    # 256 random bits need no slow hash.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def authenticate(token: str) -> Client | None:
    return next(iter(plain_sql.instances(Client, "token_hash = %s AND revoked_at IS NULL", _hash(token))), None)


@transaction.atomic
def add_client(
    *, name: str, by: Actor, scopes: Iterable[str] | None = None, calls_per_minute: int | None = None
) -> tuple[Client, str]:
    """Without `scopes`, it is an ordinary client that submits requests."""
    name = name.strip()
    if not 0 < len(name) <= 100:
        raise Refusal("invalid_name", "A client's name has 1 to 100 characters.")
    if Client.objects.filter(name__iexact=name).exists():
        raise Refusal("name_taken", f"There is a client named {name} already.")
    client = Client(name=name, scopes=[Client.Scope.REQUESTS.value] if scopes is None else _known(scopes))
    client.calls_per_minute = _within_bounds(calls_per_minute)
    return client, _issue_token(client, by, "client.added")


@transaction.atomic
def set_scopes(*, client: Client, scopes: Iterable[str], by: Actor) -> None:
    client = Client.objects.select_for_update().get(pk=client.pk)
    built_in = [each for each in client.scopes if each not in Client.Scope.values]
    client.scopes = [*built_in, *_known(scopes)]
    _save(client, by, "client.scoped")


@transaction.atomic
def set_rate(*, client: Client, calls_per_minute: int | None, by: Actor) -> None:
    client = Client.objects.select_for_update().get(pk=client.pk)
    client.calls_per_minute, client.counted_calls = _within_bounds(calls_per_minute), 0
    _save(client, by, "client.limited")


def _within_bounds(calls_per_minute: int | None) -> int | None:
    if calls_per_minute is not None and not 1 <= calls_per_minute <= MOST_CALLS_PER_MINUTE:
        raise Refusal("invalid_rate", f"A rate limit is 1 to {MOST_CALLS_PER_MINUTE:,} calls a minute.")
    return calls_per_minute


def _known(scopes: Iterable[str]) -> list[str]:
    asked = sorted(set(scopes))
    if unknown := [each for each in asked if each not in Client.Scope.values]:
        raise Refusal("invalid_scope", f"There is no scope {unknown[0]}; there is {', '.join(Client.Scope.values)}.")
    return asked


@transaction.atomic
def rotate_token(*, client: Client, by: Actor, replacing: str = "") -> str:
    """The client keeps its requests and its idempotency keys. `replacing` is its standing as a page showed it."""
    client = Client.objects.select_for_update().get(pk=client.pk)
    if is_built_in(client):
        raise Refusal("built_in", f"{client} is Refund Desk's own. A token for it would open all of its cases.")
    if replacing and replacing != standing_of(client):
        raise Refusal("stale", "Its token was replaced or revoked after this page was shown, so nothing was done.")
    return _issue_token(client, by, "client.rotated")


def standing_of(client: Client) -> str:
    return hashing.digest([client.token_hash, bool(client.revoked_at)])


def is_built_in(client: Client) -> bool:
    """Software added it, to own the cases that come from tickets, staff, promises or fraud reviews."""
    return JournalEntry.objects.filter(chain=f"client:{client.pk}", position=1, actor_kind="component").exists()


@transaction.atomic
def revoke(*, client: Client, by: Actor) -> None:
    client = Client.objects.select_for_update().get(pk=client.pk)
    client.revoked_at = client.revoked_at or timezone.now()
    _save(client, by, "client.revoked")


def _issue_token(client: Client, by: Actor, action: str) -> str:
    token = f"rd_{secrets.token_urlsafe(32)}"
    client.token_hash, client.token_hint, client.revoked_at = _hash(token), token[-4:], None
    _save(client, by, action)
    return token


def rights_of(client: Client) -> dict[str, object]:
    return {"scopes": client.scopes, "calls_per_minute": client.calls_per_minute, "revoked": bool(client.revoked_at)}


def _save(client: Client, by: Actor, action: str) -> None:
    if by.user:
        authority.require(by.user, Right.ADMINISTER)
    journal.save_as(client, by, action)
    journal.record(f"client:{client.pk}", by, action, private=None, name=client.name, **rights_of(client))

"""Who is calling, what they may do and how often, and whether their body can be read."""

import json
from collections.abc import Mapping
from typing import IO, Any, cast

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed, ParseError, PermissionDenied
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from consent.access import clients, rate_limit
from consent.models import Client


class ClientToken(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[None, Client]:
        scheme, _, token = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        client = clients.authenticate(token.strip()) if scheme.lower() == "bearer" else None
        if client is None:
            raise AuthenticationFailed("Send a valid token as 'Authorization: Bearer TOKEN'.")
        return None, client

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class ClientTokenScheme(OpenApiAuthenticationExtension):
    target_class = ClientToken
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class HasScope(BasePermission):
    """A view names its scope as `scope`. One that names none is for clients that submit requests."""

    alternative = ""  # another scope that will do

    def has_permission(self, request: Request, view: Any) -> bool:
        scope = scope_of(view)
        if {scope, self.alternative}.isdisjoint(cast(Client, request.auth).scopes):
            raise PermissionDenied(f"This client lacks the scope {scope}.")
        return True


class MayRequestOrReceive(HasScope):
    alternative = Client.Scope.RECEIVE_GOODS


class MayRequestOrSeeStatus(HasScope):
    alternative = Client.Scope.READ_STATUS


def scope_of(view: Any) -> str:
    return str(getattr(view, "scope", Client.Scope.REQUESTS))


class ClientRate(BaseThrottle):
    def allow_request(self, request: Request, view: Any) -> bool:
        return not isinstance(request.auth, Client) or rate_limit.admit(request.auth)

    def wait(self) -> float:
        return rate_limit.seconds_to_wait()


class AlwaysJson(DefaultContentNegotiation):
    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


class StrictJson(BaseParser):
    media_type = "application/json"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        try:
            return json.loads(stream.read(), object_pairs_hook=_without_repeats, parse_constant=_refuse_constant)
        except RecursionError:
            raise ParseError("The JSON is nested too deeply.") from None
        except ValueError as error:
            raise ParseError(f"The body is not valid JSON: {error}") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    # Two amounts in one body: neither may win silently.
    if len(parsed := dict(pairs)) < len(pairs):
        raise ValueError("a key appears twice in one object.")
    return parsed


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON value.")

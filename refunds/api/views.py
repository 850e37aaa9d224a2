"""The client API. A client changes only its own requests, and can approve nothing."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any, cast
from uuid import UUID

from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import pagination, serializers
from rest_framework.decorators import action
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import GenericViewSet

from consent.actors import Actor
from consent.models import Client, Operation
from gateways.order_numbers import order_key
from policies.returns import Condition
from refunds import triage
from refunds.api.access import MayRequestOrReceive, MayRequestOrSeeStatus
from refunds.api.input import (
    AnswerSerializer,
    FilterSerializer,
    GoodsBackSerializer,
    NamedCustomerSerializer,
    NewRefundSerializer,
    WithdrawalSerializer,
    require_a_customer,
)
from refunds.api.output import ErrorSerializer, ExpectedParcelSerializer, QuoteSerializer, RefundSerializer
from refunds.cases import by_customer
from refunds.cases.client_view import of_return, outlook, resource, resource_for_others
from refunds.decisions import editing
from refunds.intake import requests
from refunds.models import Refund, Return
from refunds.returns import receiving
from refunds.returns.receiving import Goods

KEY = OpenApiParameter(
    "Idempotency-Key",
    str,
    "header",
    required=True,
    description="The same key and body return the same resource; another body is 409. Keys never expire.",
)


def answers(success: dict[int, Any], *failures: int) -> dict[int, Any]:
    return success | dict.fromkeys((400, 401, 403, 429, 503, *failures), ErrorSerializer)


def valid(shape: type[serializers.Serializer[Any]], data: Any) -> dict[str, Any]:
    if isinstance(data, dict):
        return dict(_checker(shape).run_validation(data))
    serializer = shape(data=data)  # this way words the error for a body of null
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)


@cache
def _checker(shape: type[serializers.Serializer[Any]]) -> serializers.Serializer[Any]:
    """Checking keeps no state, and copying a serializer's fields for each request takes longer than the check."""
    return shape()


class NewestFirst(pagination.CursorPagination):
    ordering = "-received_at"
    page_size = 100


class ClientViewSet(GenericViewSet[Refund]):
    queryset = Refund.objects.none()

    @property
    def client(self) -> Client:
        return cast(Client, self.request.auth)

    @property
    def sees_every_channel(self) -> bool:
        return Client.Scope.READ_STATUS in self.client.scopes


class RefundViewSet(ClientViewSet):
    pagination_class = NewestFirst
    lookup_value_converter = "uuid"

    def get_permissions(self) -> Sequence[Any]:
        return [MayRequestOrSeeStatus()] if self.action in ("list", "retrieve") else super().get_permissions()

    @extend_schema(
        request=NewRefundSerializer, parameters=[KEY], responses=answers({202: RefundSerializer}, 409, 413, 415)
    )
    def create(self, request: Request) -> Response:
        """Submit a request. It is saved at once and triaged within seconds; a person then decides it."""
        key = request.META.get("HTTP_IDEMPOTENCY_KEY", "").strip()
        if not 0 < len(key) <= 255 or not key.isprintable():
            raise serializers.ValidationError(
                {"Idempotency-Key": ["This header is required, with 1 to 255 characters."]}
            )
        refund = requests.submit(
            client=self.client, key=key, request=valid(NewRefundSerializer, request.data), raw=request.data
        )
        body = self._view_of(refund, refund.operations() if refund.order_id else [])
        return Response(body, 202, headers={"Location": f"{request.path}{refund.id}/"})

    @extend_schema(parameters=[FilterSerializer], responses=answers({200: RefundSerializer(many=True)}, 404))
    def list(self, request: Request) -> Response:
        """Your requests, newest first. With `refunds:status` and a customer, theirs from every channel."""
        asked = valid(FilterSerializer, request.query_params.dict())
        filters = {"ticket_id": asked.get("ticket"), "state": asked.get("state")}
        filters["order_lookup"] = order_key(asked["order"]) if "order" in asked else None
        found = self._visible(asked).filter(**{name: value for name, value in filters.items() if value is not None})
        page = self.paginate_queryset(found.select_related("order").defer("snapshot_data")) or []
        operations = defaultdict(list)
        for operation in Operation.objects.filter(subject__in=[refund.subject for refund in page]):
            operations[operation.subject].append(operation)
        return self.get_paginated_response([self._view_of(refund, operations[refund.subject]) for refund in page])

    @extend_schema(parameters=[NamedCustomerSerializer], responses=answers({200: RefundSerializer}, 404))
    def retrieve(self, request: Request, pk: UUID) -> Response:
        """One request. Say "refunded" only while `complete` is true."""
        named = {name: request.query_params.get(name) for name in ("email", "customer_id")}
        return self._show(get_object_or_404(self._visible(valid(NamedCustomerSerializer, named)), pk=pk))

    @extend_schema(request=WithdrawalSerializer, responses=answers({200: RefundSerializer}, 404, 409, 413, 415))
    @action(["post"], detail=True)
    def withdraw(self, request: Request, pk: UUID) -> Response:
        """Take a request back. This is possible until it is submitted to the provider."""
        note = valid(WithdrawalSerializer, request.data).get("reason", "")
        return self._show(editing.withdraw(refund_id=self._mine(pk).pk, actor=Actor.client(self.client), note=note))

    @extend_schema(request=AnswerSerializer, responses=answers({202: RefundSerializer}, 404, 409, 413, 415))
    @action(["post"], detail=True)
    def answer(self, request: Request, pk: UUID) -> Response:
        """Supply what a request in `needs_info` lacks. It is triaged again."""
        refund_id, told = self._mine(pk).pk, valid(AnswerSerializer, request.data)
        return self._show(requests.answer(refund_id=refund_id, request=told, actor=Actor.client(self.client)), 202)

    @extend_schema(request=GoodsBackSerializer, responses=answers({200: RefundSerializer}, 404, 409, 413, 415))
    @action(["post"], detail=True, url_path="goods-back", permission_classes=[MayRequestOrReceive])
    def goods_back(self, request: Request, pk: UUID) -> Response:
        """Record that the goods have come back. On a return this releases the money, and takes `returns:receive`."""
        actor, may_receive = Actor.client(self.client), Client.Scope.RECEIVE_GOODS in self.client.scopes
        theirs = Refund.objects.exclude(return_number="") if may_receive else Refund.objects.none()
        refund = get_object_or_404(theirs | self.client.refunds.all(), pk=pk)
        told, assessment = valid(GoodsBackSerializer, request.data), refund.assessment
        if not (refund.return_number or "lines" in told or (may_receive and assessment and assessment.goods_back)):
            return self._show(editing.record_goods(refund_id=pk, actor=actor, back=True, opened=told.get("opened")))
        if not may_receive:
            raise PermissionDenied(f"This client lacks the scope {Client.Scope.RECEIVE_GOODS}.")
        refund = receiving.receive(refund_id=pk, actor=actor, goods=_goods(told, refund))
        if refund.client_id == self.client.pk:
            return self._show(refund)
        return Response(resource_for_others(refund, refund.operations()) | {"customer_message": ""})  # it has a name

    def _mine(self, pk: UUID) -> Refund:
        return get_object_or_404(self.client.refunds.all(), pk=pk)

    def _visible(self, asked: dict[str, Any]) -> QuerySet[Refund]:
        if Client.Scope.REQUESTS in self.client.scopes and not asked.keys() & {"email", "customer_id"}:
            return self.client.refunds.all()
        require_a_customer(asked)
        theirs = by_customer.cases_of(asked.get("email", ""), asked.get("customer_id", ""))
        return theirs if self.sees_every_channel else theirs.filter(client=self.client)

    def _view_of(self, refund: Refund, operations: Sequence[Operation]) -> dict[str, Any]:
        view = resource if refund.client_id == self.client.pk else resource_for_others
        return view(refund, operations) | (
            {"related": by_customer.related_to(refund)} if self.sees_every_channel else {}
        )

    def _show(self, refund: Refund, status: int = 200) -> Response:
        return Response(self._view_of(refund, refund.operations()), status)


def _goods(told: dict[str, Any], refund: Refund) -> list[Goods]:
    usual = Condition.OPENED if told.get("opened") else Condition.AS_NEW

    def goods(each: dict[str, Any]) -> Goods:
        condition = Condition(each.get("condition", usual))
        return Goods(each["line_id"], each["quantity"], condition, each.get("restock", condition == Condition.AS_NEW))

    everything = ({"line_id": line, "quantity": units} for line, units in receiving.expected(refund).items())
    return [goods(each) for each in told.get("lines", everything)]


class QuoteViewSet(ClientViewSet):
    @extend_schema(request=NewRefundSerializer, responses=answers({200: QuoteSerializer}, 413, 415, 424))
    def create(self, request: Request) -> Response:
        """A dry run: what triage would propose now. Nothing is saved and nothing is promised."""
        return Response(outlook(triage.quote(requests.build(self.client, valid(NewRefundSerializer, request.data)))))


class ReturnViewSet(GenericViewSet[Return]):
    queryset = Return.objects.none()
    lookup_field = "number"
    scope = Client.Scope.RECEIVE_GOODS

    @extend_schema(responses=answers({200: ExpectedParcelSerializer}, 404))
    def retrieve(self, request: Request, number: str) -> Response:
        """What a parcel should hold, by its return's number or its tracking number. It names no customer."""
        found = get_object_or_404(
            Return.objects.filter(Q(number=number.upper()) | Q(tracking_number=number)).order_by("-pk")[:1]
        )
        refund, snapshot = found.refund, found.refund.snapshot
        skus = {line.id: line.sku for line in snapshot.order.lines} if snapshot else {}
        lines = [
            {"line_id": line, "sku": skus.get(line, ""), "quantity": units}
            for line, units in receiving.expected(refund).items()
        ]
        return Response(
            of_return(found) | {"id": str(refund.pk), "order": refund.order_number, "lines": lines, "label_url": None}
        )

"""The read-only API for reports."""

from typing import Any, cast

from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import exceptions, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from compliance.reports import filters
from compliance.reports.catalogue import REPORTS
from compliance.reports.exporting import CONTENT_TYPES, Exporting
from consent.actors import Actor
from consent.models import Client
from refunds.api.views import answers

PARAMETERS = [
    OpenApiParameter("name", str, "path", enum=list(REPORTS)),
    OpenApiParameter("format", str, enum=list(CONTENT_TYPES), default="jsonl"),
    *(OpenApiParameter(name, str, description=words) for name, words in filters.HELP.items()),
]
FILES: dict[Any, Any] = {(200, kind): OpenApiTypes.BINARY for kind in CONTENT_TYPES.values()}


class ReportSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    title = serializers.CharField()
    about = serializers.CharField()
    columns = serializers.ListField(child=serializers.CharField())
    filters = serializers.ListField(child=serializers.CharField())


class ReportsView(APIView):
    scope = Client.Scope.READ_REPORTS

    @extend_schema(operation_id="reports_list", responses=answers({200: ReportSerializer(many=True)}))
    def get(self, request: Request) -> Response:
        """The reports, with their columns and filters. It takes the scope `reports:read`."""
        return Response(ReportSerializer(list(REPORTS.values()), many=True).data)


class ReportView(APIView):
    scope = Client.Scope.READ_REPORTS
    http_method_names = ["get"]  # a HEAD would be journalled as an export

    @extend_schema(parameters=PARAMETERS, responses=answers(FILES, 404, 409))
    def get(self, request: Request, name: str) -> StreamingHttpResponse:
        """One report, streamed. Its last line states filters, row count and hash. It takes the scope `reports:read`."""
        if (report := REPORTS.get(name)) is None:
            raise exceptions.NotFound("There is no such report.")
        asked = {key: str(value) for key, value in request.query_params.items()}
        try:
            if repeated := [key for key, values in request.query_params.lists() if len(values) > 1]:
                raise filters.BadFilter(repeated[0][:40], "It is given twice.")
            if (format := asked.pop("format", "jsonl")) not in CONTENT_TYPES:
                raise filters.BadFilter("format", f"It is one of {', '.join(CONTENT_TYPES)}.")
            parsed = report.parse(asked)
        except filters.BadFilter as bad:
            raise exceptions.ValidationError({bad.name: [bad.words]}) from None
        return Exporting(report, parsed, format, Actor.client(cast(Client, request.auth))).as_download()

"""The review and approval of a run, and approvals/, in the REST API."""

from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import mixins, serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from planner.decisions.approvals import service, sharing
from planner.decisions.approvals.models import Approval
from planner.rest.errors import Conflict
from planner.rest.strict import Strict
from planner.runs.models import Run


class AcknowledgementSerializer(Strict):
    acknowledged = serializers.CharField(default="", allow_blank=True, help_text="The `digest` of the assumptions.")
    separate = serializers.ListField(
        child=serializers.IntegerField(), default=list, help_text="The scenarios whose supply it does not use up."
    )


class InstallationSerializer(Strict):
    without = serializers.IntegerField(default=0, min_value=0, help_text="The approval's `undone`, to accept that.")


class ReviewSerializer(serializers.Serializer):
    faults = serializers.ListField(child=serializers.CharField(), help_text="Why it cannot be approved now.")
    period = serializers.CharField(help_text="Of a roadmap: the one period that would be approved.")
    assumptions = serializers.ListField(child=serializers.CharField())
    digest = serializers.CharField(help_text="Send it as `acknowledged` to accept the `assumptions`.")
    charges = serializers.ListField(child=serializers.DictField(), help_text="What it would take from each scenario.")


class ApprovalSerializer(serializers.ModelSerializer):
    stage = serializers.CharField(read_only=True, help_text="`approved`, `installed` or `withdrawn`.")
    undone = serializers.IntegerField(read_only=True, help_text="Its racks that were deleted or moved back since.")
    approved_by = serializers.CharField(read_only=True, allow_null=True)
    closed_by = serializers.CharField(read_only=True, allow_null=True)

    class Meta:
        model = Approval
        fields = read_only_fields = (
            *("id", "site", "run", "scenario_name", "period", "stage", "gpus", "new_racks", "moves", "power_kw"),
            *("undone", "acknowledged", "approved", "approved_by", "closed", "closed_by"),
        )


class WithdrawalSerializer(serializers.Serializer):
    approval = ApprovalSerializer()
    notes = serializers.ListField(child=serializers.CharField(), help_text="What could not be given back.")


class Refusing(mixins.ListModelMixin, mixins.RetrieveModelMixin, viewsets.GenericViewSet):
    """Answers a refused decision with 409 and its reasons."""

    def handle_exception(self, exc: Exception) -> Response:
        refused = Conflict(" ".join([str(exc), *exc.reasons])) if isinstance(exc, service.Refused) else None
        return super().handle_exception(refused or exc)

    def given(self, shape: type[serializers.Serializer]) -> dict[str, Any]:
        serializer = shape(data=self.request.data, context={"request": self.request})
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)


class Approving(Refusing):
    """A run's plan, checked against the inventory as it is now."""

    queryset = Run.objects.select_related("site")

    @extend_schema(summary="What approving a run would find and use up", responses=ReviewSerializer)
    def review(self, request: Request, pk: int) -> Response:
        run = self.get_object()
        if not run.has_plan:
            raise Conflict(f"Run {run.pk} has no plan to approve.")
        found = service.check(run)
        costs = sharing.costs(run, service.usage_of(run))
        charges = [{"scenario": cost["id"], "sentence": cost["words"]} for cost in costs]
        said = {"faults": found.faults, "assumptions": found.assumptions, "digest": found.digest}
        return Response(said | {"charges": charges, "period": found.period})

    @extend_schema(summary="Approve a run", request=AcknowledgementSerializer, responses={201: ApprovalSerializer})
    def approve(self, request: Request, pk: int) -> Response:
        approval = service.approve(request.user, self.get_object(), **self.given(AcknowledgementSerializer))
        return Response(ApprovalSerializer(approval).data, status=201)


@extend_schema_view(
    list=extend_schema(summary="List approvals, newest first"), retrieve=extend_schema(summary="An approval")
)
class Approvals(Refusing):
    """Plans that have entered the inventory."""

    queryset = Approval.objects.select_related("site", "approved_by", "closed_by")
    serializer_class = ApprovalSerializer
    filterset_fields = ["site", "run", "stage"]

    @extend_schema(summary="Mark an approved plan as installed", request=InstallationSerializer)
    def install(self, request: Request, pk: int) -> Response:
        service.mark_installed(request.user, approval := self.get_object(), **self.given(InstallationSerializer))
        return Response(ApprovalSerializer(approval).data)

    @extend_schema(summary="Withdraw an approved plan", request=None, responses=WithdrawalSerializer)
    def withdraw(self, request: Request, pk: int) -> Response:
        notes = service.withdraw(request.user, approval := self.get_object())
        return Response(WithdrawalSerializer({"approval": approval, "notes": notes}).data)


urlpatterns = [
    path("runs/<int:pk>/review/", Approving.as_view({"get": "review"}), name="run-review"),
    path("runs/<int:pk>/approve/", Approving.as_view({"post": "approve"}), name="run-approve"),
    path("approvals/", Approvals.as_view({"get": "list"}), name="approvals"),
    path("approvals/<int:pk>/", Approvals.as_view({"get": "retrieve"}), name="approval"),
    path("approvals/<int:pk>/install/", Approvals.as_view({"post": "install"}), name="approval-install"),
    path("approvals/<int:pk>/withdraw/", Approvals.as_view({"post": "withdraw"}), name="approval-withdraw"),
]

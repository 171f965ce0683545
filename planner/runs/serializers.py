"""What the REST API takes and gives for a run."""

from typing import Any, cast

from django.db.models import QuerySet
from rest_framework import serializers

from inventory.sitefile.sizes import MAX_NUMBER
from optimizer.site.slipping import MOST_SLIP
from planner.accounts.access import visible
from planner.planning.questions import DEFAULT_SECONDS, MOST_SECONDS
from planner.runs import parts
from planner.runs.models import Kind, Run, State
from planner.runs.replay_options import ReplayOptions
from planner.runs.status import why_waiting
from planner.sites.scenarios.models import Scenario

# Which of the optional fields each kind of run takes. It needs all that it takes.
TAKES = {"plan": {"scenario"}, "advice": {"base"}, "caps": {"base"}, "target": {"base", "target_gpus"}}
TAKES |= {"retire": {"base"}, "fabrics": {"base"}, "replay": {"base"}, "slips": {"base", "slips"}}


class VisibleId(serializers.PrimaryKeyRelatedField):
    def __init__(self, **options: Any) -> None:
        super().__init__(pk_field=serializers.IntegerField(), required=False, allow_null=True, **options)

    def get_queryset(self) -> QuerySet:
        return visible(self.context["request"].user, cast(QuerySet, super().get_queryset()))


class NewRunSerializer(serializers.Serializer):
    kind = serializers.ChoiceField(Kind.choices, default=Kind.PLAN.value)
    scenario = VisibleId(queryset=Scenario.objects.all(), help_text="For a plan: the scenario.")
    base = VisibleId(queryset=Run.objects.all(), help_text="For a study: the finished plan run to start from.")
    time_limit = serializers.FloatField(default=DEFAULT_SECONDS, allow_null=True, help_text="In seconds.")
    target_gpus = serializers.IntegerField(
        required=False, allow_null=True, min_value=1, max_value=MAX_NUMBER, help_text="For the kind `target`."
    )
    options = ReplayOptions(
        required=False, allow_null=True, help_text="For the kind `replay`. `slips` takes its `runs` and `seed`."
    )
    slips = serializers.DictField(
        child=serializers.ListField(
            child=serializers.IntegerField(min_value=0, max_value=MOST_SLIP), min_length=2, max_length=2
        ),
        required=False,
        allow_null=True,
        help_text="For the kind `slips`: the least and the most of each, as docs/roadmaps.md names them.",
    )

    def validate_kind(self, kind: str) -> str:
        if kind == Kind.REQUEST:
            raise serializers.ValidationError("Post a request to requests/.")
        return kind

    def validate_slips(self, slips: dict[str, list[int]] | None) -> dict[str, list[int]] | None:
        if any(least > most for least, most in (slips or {}).values()):
            raise serializers.ValidationError("Give the least of each before its most.")
        return slips

    def validate_time_limit(self, seconds: float | None) -> float:
        if seconds is not None and not 0 < seconds <= MOST_SECONDS:
            raise serializers.ValidationError(f"Give seconds above 0, up to {MOST_SECONDS:,}.")
        return seconds or DEFAULT_SECONDS

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        kind = attrs["kind"]
        given = {name for name, value in attrs.items() if value is not None} - {"kind", "time_limit"}
        given -= {"options"} if kind in (Kind.REPLAY, Kind.SLIPS) else set()
        errors = dict.fromkeys(TAKES[kind] - given, f"A run of the kind '{kind}' needs it.")
        errors |= dict.fromkeys(given - TAKES[kind], f"A run of the kind '{kind}' does not take it.")
        if kind == Kind.SLIPS:
            attrs["options"] = (attrs.get("options") or {}) | {"slips": attrs.get("slips")}
            if attrs["options"].keys() - {"slips", "runs", "seed"}:
                errors["options"] = "A run of the kind 'slips' takes runs and seed."
        # An option that is silently ignored would give a plan of another question than the one asked.
        unknown = "A run has no such field. Planning options belong to the scenario."
        errors |= {name: unknown for name in self.initial_data if name not in self.fields}
        if errors:
            raise serializers.ValidationError(errors)
        return attrs


class RunSerializer(serializers.ModelSerializer):
    class Meta:
        model = Run
        fields = read_only_fields = (
            *("id", "kind", "state", "site", "scenario", "base", "time_limit", "target_gpus", "options", "edited_from"),
            *("status", "gpus", "bound", "gap", "seconds", "phase", "stop_requested", "error"),
            *("created", "started", "finished"),
        )


class RunDetailSerializer(RunSerializer):
    result = serializers.SerializerMethodField(
        help_text="Once done: a plan's figures and explanations without its racks, or a study's answer."
    )
    waiting = serializers.SerializerMethodField(help_text="While it is queued: why it has not started.")

    class Meta:
        model = Run
        fields = read_only_fields = (*RunSerializer.Meta.fields, "waiting", "result")

    def get_waiting(self, run: Run) -> str | None:
        return why_waiting(run.created) if run.state == State.QUEUED else None

    def get_result(self, run: Run) -> dict[str, Any] | None:
        if run.state != State.DONE:
            return None
        studies = {kind: parts.load(study, "overview") for kind, study in parts.finished_studies(run).items()}
        return parts.load(run, "overview") | studies

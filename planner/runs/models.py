"""A run's row holds its whole state. The queue carries only its id."""

from django.conf import settings
from django.db import models
from django.urls import reverse

from inventory.models import Site
from planner.planning.questions import STATUSES_WITH_A_PLAN
from planner.sites.scenarios.models import Scenario
from planner.workers.models import Lane


class Kind(models.TextChoices):
    PLAN = "plan", "Plan"
    ADVICE = "advice", "Upgrade advice"
    TARGET = "target", "Reach a target"
    CAPS = "caps", "Power-cap sweep"
    RETIRE = "retire", "Retirement advice"
    FABRICS = "fabrics", "InfiniBand against RoCE"
    REPLAY = "replay", "Replay of the jobs"
    SLIPS = "slips", "What if it slips"
    REQUEST = "request", "Place racks"


class State(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


# The kinds that are no study of another run.
OF_A_SITE = ("plan", "request")
ACTIVE = (State.QUEUED, State.RUNNING)
NO_FIGURES = {"gpus": None, "bound": None, "gap": None, "phase": ""}


class Run(models.Model):
    """A plan of a scenario, a study of such a plan, or a request to place racks. What is large is kept in parts."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="runs")
    scenario = models.ForeignKey(Scenario, models.SET_NULL, null=True, related_name="runs")
    scenario_name = models.TextField()
    site_revision = models.PositiveIntegerField()
    kind = models.CharField(max_length=20, choices=Kind, default=Kind.PLAN)
    base = models.ForeignKey("self", models.CASCADE, null=True, related_name="studies")
    time_limit = models.FloatField()
    target_gpus = models.PositiveIntegerField(null=True)
    options = models.JSONField(null=True, help_text="For a replay: days, runs, seed and spares.")
    # No foreign key: a version stays hand-edited when the run that it came from is deleted.
    edited_from = models.PositiveBigIntegerField(null=True, help_text="For a hand-edited version: its original run.")
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    is_what_if = models.BooleanField(default=False, help_text="It rests on figures that are not the inventory's.")
    runs_out = models.JSONField(null=True, help_text="Of a finished roadmap: the period in which capacity runs out.")

    state = models.CharField(max_length=20, choices=State, default=State.QUEUED, db_index=True)
    lane = models.CharField(max_length=10, choices=Lane, default=Lane.SHORT)
    worker = models.TextField(blank=True, help_text="The name of the worker that took it last.")
    stop_requested = models.BooleanField(default=False)
    attempts = models.PositiveIntegerField(default=0)
    created = models.DateTimeField(auto_now_add=True)
    started = models.DateTimeField(null=True)
    finished = models.DateTimeField(null=True)
    heartbeat = models.DateTimeField(help_text="When it was last sent to the queue, or its worker last reported.")

    # The best so far while it runs, and the answer once it is done.
    gpus = models.BigIntegerField(null=True)
    bound = models.BigIntegerField(null=True)
    gap = models.FloatField(
        null=True, help_text="How far from the best it may be, as a share, in the objective's unit."
    )
    seconds = models.FloatField(default=0)
    phase = models.TextField(blank=True)
    status = models.CharField(max_length=20, blank=True)
    error = models.TextField(blank=True)

    class Meta:
        ordering = ["-pk"]
        constraints = [
            models.CheckConstraint(name="run_has_time", condition=models.Q(time_limit__gt=0)),
            models.CheckConstraint(
                name="only_studies_have_a_base",
                condition=models.Q(kind__in=OF_A_SITE, base=None)
                | (~models.Q(kind__in=OF_A_SITE) & ~models.Q(base=None)),
            ),
        ]

    def __str__(self) -> str:
        return f"Run {self.pk}"

    def get_absolute_url(self) -> str:
        if self.kind == Kind.REQUEST:
            return reverse("requests:answer", args=[self.pk])
        if self.kind == Kind.SLIPS:
            return reverse("run-slips", args=[self.base_id])
        if self.kind in (Kind.FABRICS, Kind.REPLAY):
            return reverse("cluster:replay" if self.kind == Kind.REPLAY else "cluster:comparison", args=[self.base_id])
        return reverse("run", args=[self.base_id or self.pk]) + ("#studies" if self.base_id else "")

    @property
    def is_active(self) -> bool:
        return self.state in ACTIVE

    @property
    def has_plan(self) -> bool:
        return self.status in STATUSES_WITH_A_PLAN


class Part(models.Model):
    """A piece of compressed JSON that belongs to a run or, with no run, to the survey of a site as it is today."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="+")
    run = models.ForeignKey(Run, models.CASCADE, null=True, related_name="parts")
    name = models.CharField(max_length=100)
    data = models.BinaryField()

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_part_of_a_run", fields=["run", "name"]),
            models.UniqueConstraint(name="one_part_of_a_survey", fields=["site", "name"], condition=models.Q(run=None)),
        ]

    def __str__(self) -> str:
        return self.name


class Step(models.Model):
    """A piece of a running study, offered to other workers. It lasts for one round. Both texts are compressed JSON."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    state = models.CharField(max_length=20, choices=State, default=State.QUEUED)
    worker = models.TextField(blank=True)
    work = models.BinaryField()
    result = models.BinaryField(default=b"")

    def __str__(self) -> str:
        return f"Run {self.run_id}, step {self.pk}"

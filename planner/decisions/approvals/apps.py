from django.apps import AppConfig


class ApprovalsConfig(AppConfig):
    name = "planner.decisions.approvals"

    def ready(self) -> None:
        # Imported here, as they need the models.
        from planner.decisions.approvals.following import follow
        from planner.sites.changes import renamed

        renamed.connect(follow)

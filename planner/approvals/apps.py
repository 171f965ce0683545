from django.apps import AppConfig


class ApprovalsConfig(AppConfig):
    name = "planner.approvals"

    def ready(self) -> None:
        # Imported here, as they need the models.
        from planner.approvals.following import follow
        from planner.changes import renamed

        renamed.connect(follow)

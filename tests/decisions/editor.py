"""The editor of a run, through its pages."""

import html

from planner.decisions.drafts.service import draft_of
from planner.runs.models import Run


class Editor:
    def __init__(self, client, run):
        self.client, self.run = client, run

    @property
    def draft(self):
        return draft_of(self.run)

    def post(self, path, **fields):
        fields = {"revision": self.draft.revision} | fields
        response = self.client.post(f"/runs/{self.run.pk}/draft/{path}/", fields, follow=True)
        assert response.status_code == 200
        return html.unescape(response.text)

    def __call__(self, action, place=None, **fields):
        return self.post("edit", action=action, **(place or {}), **fields)

    def save(self):
        self.post("save")
        return Run.objects.filter(edited_from=self.run.pk).first()

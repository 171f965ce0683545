"""Read, validate, preview, apply: the one path that the page, the REST API and the command line share."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Any

from django.contrib.auth.models import User

from inventory.files.model import Options, Reading, SourceFile
from inventory.intake import read_site
from inventory.lists.reconciling import reconcile
from inventory.models import Site
from inventory.sitefile.problems import InputProblem, InvalidSite, printable
from planner.imports.models import SavedMapping
from planner.sites import importing


@dataclass
class Report:
    """`outcome` is None if there are problems."""

    reading: Reading
    outcome: importing.Outcome | None = None
    problems: list[InputProblem] = field(default_factory=list)

    @cached_property
    def reconciliation(self) -> dict[str, Any] | None:
        return reconcile(self.reading, self.outcome.document) if self.outcome else None

    def about_files(self) -> dict[str, Any]:
        return {
            "warnings": self.reading.warnings,
            "reconciliation": self.reconciliation,
            "notes": [printable(note) for note in dict.fromkeys(self.reading.notes)],
            "questions": [asdict(question) for question in self.reading.questions],
        }


@dataclass(frozen=True, kw_only=True)
class Import:
    """With no `site`, the files make a new one. The `user`'s saved column mappings are offered."""

    files: Sequence[SourceFile]
    options: Options = field(default_factory=Options)
    user: User | None = None
    site: Site | None = None
    delete_missing: bool = False

    def read(self) -> Reading:
        options = replace(self.options, stored=(self.site.extra or {}) if self.site else None)
        if self.site:
            options = replace(options, current=cache(partial(importing.export, self.site)))
        if self.user:
            options = replace(options, remembered=partial(SavedMapping.choices_for, self.user))
        return read_site(self.files, options)

    def preview(self, reading: Reading) -> Report:
        return _report(reading, partial(importing.preview, **self._target(reading)))

    def apply(self, reading: Reading, expected_revision: int | None = None) -> Report:
        """All or nothing. Raises StaleSite if the site is no longer at `expected_revision`."""
        if reading.problems:
            return self.preview(reading)

        def on_progress(done: int, total: int) -> None:
            self.options.on_progress("Saving", done / max(total, 1))

        settings = {"expected_revision": expected_revision, "on_progress": on_progress, **self._target(reading)}
        return _report(reading, partial(importing.apply, source=title_of(self.files), **settings))

    def _target(self, reading: Reading) -> dict[str, Any]:
        return {
            "site": self.site,
            "delete_missing": self.delete_missing,
            "keep_absent": not reading.is_site_file,
            "derived": importing.Derived(reading.derived, reading.withdrawn),
        }


def title_of(files: Sequence[SourceFile]) -> str:
    return files[0].name[:150] + (f" and {len(files) - 1:,} more" if len(files) > 1 else "")


def _report(reading: Reading, check: partial[importing.Outcome]) -> Report:
    try:
        outcome = reading.checked_by(check)
    except InvalidSite as error:
        return Report(reading, problems=error.problems)
    return Report(reading, outcome)

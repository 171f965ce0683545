"""Changing some feeds of positions and leaving the others: the first slot stands for the first feed, and so on."""

import itertools
from typing import Any

from django import forms
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from planner.editors.tables.fields import LEAST_SLOTS, Slots


class NumberedSlots(Slots):
    """Each name stays in its slot when the form is drawn again."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        names = [*(value or ()), *[""] * (LEAST_SLOTS - len(value or ()))]
        controls = []
        for number, each in enumerate(names, 1):
            own = {"id": f"{attrs['id']}_{number}", "aria-label": f"{self.label} {number}"} if number > 1 else {}
            if isinstance(self.slot, forms.Select):
                self.slot.choices = [("", f"Feed {number}: as it is"), *list(self.slot.choices)[1:]]
            else:
                own["placeholder"] = f"Feed {number}: as it is"
            controls.append((self.slot.render(name, each, attrs | own, renderer),))
        return format_html('<div class="slots">{}</div>', format_html_join("", "{}", controls))


class FeedsField(forms.Field):
    """A name or a blank for each slot, or an empty list if all are blank."""

    def to_python(self, value: Any) -> list[str]:
        names = [name.strip() for name in value or ()]
        return names if any(names) else []


def with_feeds(present: list[str], slots: list[str]) -> list[str]:
    """A blank slot keeps the feed that is there. Names in every slot are the whole list."""
    if all(slots):
        return slots
    return [name for new, old in itertools.zip_longest(slots, present) if (name := new or old)]

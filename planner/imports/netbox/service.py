"""Setting NetBox's address and calling it. Planners can only ever reach the address that an administrator chose."""

from django.db import transaction
from django.views.decorators.debug import sensitive_variables

from inventory.netbox.client import Client, PullError, clean_address
from planner.accounts import access
from planner.history import log
from planner.imports.netbox.models import ONLY_ROW, Connection


def address() -> str:
    return Connection.objects.values_list("address", flat=True).first() or ""


def set_address(user: access.Visitor, new_address: str) -> None:
    """An empty address turns pulls off. Raises PullError for one that is not plain."""
    access.require(user, access.Role.ADMINISTRATOR)
    before, after = address(), clean_address(new_address) if new_address.strip() else ""
    if after != before:
        with transaction.atomic():
            Connection(pk=ONLY_ROW, address=after).save()
            log.record("access", "Changed NetBox's address", before={"address": before}, after={"address": after})


@sensitive_variables("token")
def client_for(user: access.Visitor, token: str, meant_for: str | None = None) -> Client:
    """`meant_for` is the address that the user saw when giving the token."""
    access.require_importer(user)
    current = address()
    if not current:
        raise PullError("NetBox's address is not set. An administrator sets it on the NetBox page.")
    if meant_for not in (None, current):
        raise PullError(
            f"NetBox's address is now {current}, so the token was not sent. Give it again if it is for there."
        )
    return Client(current, token)

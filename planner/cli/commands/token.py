"""Print a new API token for a user.

If there is no user of that name, an administrator is created.
"""

import argparse

from planner.cli.errors import CommandError
from planner.cli.install import open_install


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the user's name")


def run(arguments: argparse.Namespace) -> int:
    open_install()
    from django.contrib.auth.models import User
    from django.core.exceptions import ValidationError
    from django.db import transaction

    from planner.accounts.tokens import issue_token

    name = User.normalize_username(arguments.name)
    try:
        User(username=name).clean_fields(exclude=["password"])
    except ValidationError as error:
        raise CommandError(f"NAME: {' '.join(error.messages)}") from error
    with transaction.atomic():
        user = User.objects.filter(username=name).first() or User.objects.create_superuser(name)
        if not user.is_active:
            raise CommandError(f"The user '{name}' is deactivated, so a token would not work.")
        secret = issue_token(user)
    print(secret)
    return 0

"""Start Django for a command that works on the install."""

import os


def open_install() -> None:
    """Set Django up and bring the database up to date, printing nothing."""
    import django
    from django.core.management import call_command

    from planner.data_folder import data_folder, locked

    folder = data_folder()
    # Child processes start in another working folder.
    os.environ["HALLPLAN_DATA"] = str(folder)
    os.environ["DJANGO_SETTINGS_MODULE"] = "planner.settings"
    django.setup()
    # `hallplan token` may well be run while the first `hallplan serve` is still starting.
    with locked(folder / "migrate.lock", wait=600):
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)

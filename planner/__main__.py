"""`python -m planner` is the `hallplan` command."""

import sys

from planner.cli.main import main

sys.exit(main())

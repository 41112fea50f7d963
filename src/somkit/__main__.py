"""`python -m somkit` is the same as `somkit`."""

import sys

from .cli import main

sys.exit(main())

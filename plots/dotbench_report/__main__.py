"""`python3 -m dotbench_report`."""

import sys

from .cli import main

sys.exit(main())

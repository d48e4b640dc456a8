"""Stands in for the report command. The modules that `--against` times with are the real ones."""

import os

__path__.append(os.environ["STAND_IN_REAL_PACKAGE"])

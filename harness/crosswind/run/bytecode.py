"""Keeps compiled Python in Crosswind's cache where it cannot be kept beside its source.

Without it, every worker compiles the harness and rewrites each suite's assertions again, which
takes more CPU than a lab does.
"""

import os
import sys
from pathlib import Path

from crosswind.model.errors import Unavailable
from crosswind.system.cache import Cache


def keep_bytecode() -> None:
    """For what this process imports from now on, and for its workers."""
    beside_source = not sys.dont_write_bytecode and os.access(Path(__file__).parent, os.W_OK)
    if beside_source or sys.pycache_prefix:
        return
    try:
        folder = Cache().subfolder("bytecode")
    except Unavailable:
        # Whatever needs the cache will say so.
        return
    sys.pycache_prefix = os.environ["PYTHONPYCACHEPREFIX"] = str(folder)
    sys.dont_write_bytecode = False
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

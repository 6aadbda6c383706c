"""Benchmarks. Run each from the root of the checkout, with `python -m`."""

import atexit
import os
import shutil
import tempfile

# Each run starts with an empty disk cache, and leaves the user's alone.
os.environ["STOKER_CACHE"] = tempfile.mkdtemp(prefix="stoker-bench-")
atexit.register(shutil.rmtree, os.environ["STOKER_CACHE"], ignore_errors=True)

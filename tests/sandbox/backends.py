import shutil
import sys

import pytest


def skip_unless_available(backend):
    if sys.platform != "linux":
        pytest.skip(f"{backend} needs Linux")
    if backend == "bubblewrap" and not shutil.which("bwrap"):
        pytest.skip("bubblewrap is not installed")

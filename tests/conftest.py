"""Settings shared by every test."""

import os
import tempfile

from hypothesis import HealthCheck, settings

# Set before sympdash is imported, so that no test reads or writes the user's own cache.
_CACHE = tempfile.TemporaryDirectory(prefix="sympdash-tests-", ignore_cleanup_errors=True)
os.environ["SYMPDASH_CACHE_DIR"] = _CACHE.name
# Tests run beside servers and browsers, where BLAS threads only spin waiting for each other.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=20,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

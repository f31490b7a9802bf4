import atexit
import os
import shutil
import tempfile

# The tests run small programs a few times each, so the time that LLVM spends on them is never won back.
os.environ.setdefault("JAX_DISABLE_MOST_OPTIMIZATIONS", "1")

import tfcompat  # noqa: E402

tfcompat.install(api=1)

# Programs that the tests launch must neither fill nor depend on the user's cache.
os.environ["TFCOMPAT_CACHE_DIR"] = tempfile.mkdtemp()
atexit.register(shutil.rmtree, os.environ["TFCOMPAT_CACHE_DIR"], True)

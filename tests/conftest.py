import atexit
import importlib.metadata
import os
import shutil
import tempfile

from programs import THOROUGH

import tfcompat

tfcompat.install(api=1)

# The tests run small programs a few times each, so time spent on optimising them is never won back.
# A real TensorFlow would inherit the flags, and abort on them.
if not THOROUGH and "TFCOMPAT_TENSORFLOW_PYTHONS" not in os.environ:
    flags = "--xla_cpu_parallel_codegen_split_count=1"
    if importlib.metadata.version("jaxlib").startswith("0.10."):  # Later ones abort on this flag.
        flags += " --xla_cpu_use_fusion_emitters=false"
    os.environ.setdefault("XLA_FLAGS", flags)
    os.environ.setdefault("JAX_DISABLE_MOST_OPTIMIZATIONS", "1")

# Or each child process would compile tfcompat's source again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

# Programs that the tests launch must neither fill nor depend on the user's cache.
os.environ["TFCOMPAT_CACHE_DIR"] = tempfile.mkdtemp()
atexit.register(shutil.rmtree, os.environ["TFCOMPAT_CACHE_DIR"], True)

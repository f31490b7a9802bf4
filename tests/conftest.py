import atexit
import os
import shutil
import tempfile

import tfcompat

tfcompat.install(api=1)

# Programs that the tests launch must neither fill nor depend on the user's cache.
os.environ["TFCOMPAT_CACHE_DIR"] = tempfile.mkdtemp()
atexit.register(shutil.rmtree, os.environ["TFCOMPAT_CACHE_DIR"], True)

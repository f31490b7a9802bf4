"""tf.data: datasets, iterators, and the structures of their elements."""

import tfcompat.runtime.functions  # noqa: F401  It runs the functions of datasets.

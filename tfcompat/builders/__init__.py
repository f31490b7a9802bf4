"""The tf.* functions and variables. They settle arguments and add nodes; they compute nothing."""

import tfcompat.ops
import tfcompat.runtime.eager  # noqa: F401  Sets the eager executor.

"""Private attrs that TensorFlow ignores, and from which our importer rebuilds the original graph.

Stored graphs hold these names, so their meaning must not change.
"""

PREFIX = "_tfcompat_"
# A node that only TensorFlow's form needs, such as a loop's counter. Our importer skips it.
GLUE = "_tfcompat_glue"
# On a call: the op of ours that it stands for. Attrs that TensorFlow would refuse are prefixed with ATTR.
OP = "_tfcompat_op"
ATTR = "_tfcompat_attr_"
# On an op with bodies: how many leading inputs are its own. The last inputs are what the bodies capture.
LEADING = "_tfcompat_leading"
# On a While: how many lists of saved values follow the loop variables and the count.
SAVED = "_tfcompat_saved"
# On a call: how many results are the user's. Gradients add more.
RESULTS = "_tfcompat_results"
# On a reference variable, and on the glue node in a function that opens the same storage.
CELL = "_tfcompat_cell"
# On a reference variable whose `shared_name` was set for that purpose alone.
PINNED = "_tfcompat_pinned"
# On a PyFunc: the process that knows its token.
PROCESS = "_tfcompat_process"
# On a OneShotIterator: the rewrites of its pipeline, which decide the order of random draws.
REWRITES = "_tfcompat_rewrites"

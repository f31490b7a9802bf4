"""The summaries from before 1.0, which 1.15 keeps in contrib.deprecated."""

import numpy as np
import tensorflow as tf

REFERENCE = "tf1"


def case_tags_take_no_scope():
    old = tf.contrib.deprecated
    nothing = old.merge_all_summaries()
    with tf.name_scope("scope"):
        made = [
            old.scalar_summary("a loss", 2.0),
            old.scalar_summary(["x", "y"], [1.0, 3.0], name="pair"),
            old.histogram_summary("h", [1.0, 2.0]),
            old.image_summary("i", np.ones([3, 1, 1, 1], np.float32), max_images=2),
            old.audio_summary("s", np.zeros([1, 4], np.float32), 8000, max_outputs=1),
            old.scalar_summary("apart", 5.0, collections=["other"]),
        ]
    made += [old.merge_all_summaries(), old.merge_summary(made[-1:] + made[:1], name="two")]
    read = [tf.Summary.FromString(data) for data in tf.Session().run(made[-2:])]
    values = [[(v.tag, v.WhichOneof("value"), v.simple_value) for v in each.value] for each in read]
    return nothing, [x.name for x in made], values

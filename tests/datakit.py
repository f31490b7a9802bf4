"""What the cases about tf.data share."""

import tensorflow as tf


def outcomes(sess, fetches, most=60):
    """What each run gives until the input ends: a value, or the name of an error."""
    seen = []
    while len(seen) < most:
        try:
            seen.append(sess.run(fetches))
        except tf.errors.OutOfRangeError:
            break
        except tf.errors.OpError as error:
            seen.append(type(error).__name__)
    return seen


def elements(dataset, rewritten=True, most=60):
    """TensorFlow rewrites a dataset for its own iterator, and not for a reinitializable one."""
    if rewritten:
        iterator = tf.data.make_initializable_iterator(dataset)
        start = iterator.initializer
    else:
        iterator = tf.data.Iterator.from_structure(dataset.output_types, dataset.output_shapes)
        start = iterator.make_initializer(dataset)
    item = iterator.get_next()
    with tf.Session() as sess:
        try:
            sess.run(tf.global_variables_initializer())
            sess.run(start)
        except tf.errors.OpError as error:
            return "at the start: " + type(error).__name__
        return outcomes(sess, item, most)


def described(dataset):
    shapes = tf.nest.flatten(tf.data.get_output_shapes(dataset))
    types = tf.nest.flatten(tf.data.get_output_types(dataset))
    return [(t.name, s.as_list() if s.ndims is not None else None) for t, s in zip(types, shapes)]


def each(table, show=lambda dataset: (described(dataset), elements(dataset))):
    """Builds every row in a graph of its own."""
    seen = {}
    for name, build in table.items():
        with tf.Graph().as_default():
            try:
                seen[name] = show(build())
            except (TypeError, ValueError) as error:
                seen[name] = type(error).__name__
    return seen


def write(name, contents):
    with open(name, "wb") as file:
        file.write(contents)
    return name

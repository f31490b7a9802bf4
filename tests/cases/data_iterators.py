"""Iterators, and the other ways to consume a dataset."""

import numpy as np
import tensorflow as tf
from casekit import raises
from datakit import elements, outcomes
from tensorflow.python.data.util import nest
from tensorflow.python.eager import context

REFERENCE = "tf1"
D, E = tf.data.Dataset, tf.data.experimental


def case_functions_see_later_values_of_variables():
    seen = []
    for use_resource in (False, True):
        v = tf.Variable(0, dtype=tf.int64, use_resource=use_resource)
        iterator = D.range(3).map(lambda x, v=v: x + v).make_initializable_iterator()
        item, bump = iterator.get_next(), v.assign_add(10)
        with tf.Session() as sess:
            sess.run(v.initializer)
            sess.run(iterator.initializer)
            seen.append([(sess.run(item), sess.run(bump)) for _ in range(3)])
    return seen, raises(D.range(3).map(lambda x: x + v).make_one_shot_iterator)


def case_a_function_updates_a_variable():
    v = tf.Variable(0, use_resource=True)
    return elements(D.range(3).map(lambda _: v.assign_add(2)))


def case_initializing_restarts_random_streams_and_epochs():
    dataset = D.range(4).shuffle(4, 1).map(lambda x: (x, tf.random_uniform([], seed=2))).batch(4).repeat(2)
    iterator = dataset.make_initializable_iterator()
    item = iterator.get_next()
    with tf.Session() as sess:
        return [(sess.run(iterator.initializer), outcomes(sess, item)) for _ in range(2)]


def case_a_feed_is_needed_only_by_the_initializer():
    offset = tf.placeholder(tf.int64, [])
    dataset = D.range(2).map(lambda x: x + offset)
    iterator = dataset.make_initializable_iterator()
    with tf.Session() as sess:
        unfed = raises(sess.run, iterator.initializer)
        sess.run(iterator.initializer, {offset: 5})
        return unfed, outcomes(sess, iterator.get_next()), raises(dataset.make_one_shot_iterator)


def case_handles_and_shared_names():
    first = D.range(3).make_initializable_iterator("shared")
    second = tf.data.Iterator.from_structure(tf.int64, [], "shared")
    handle = tf.placeholder(tf.string)
    floats = tf.data.Iterator.from_string_handle(handle, tf.float32).get_next()
    with tf.Session() as sess:
        sess.run(first.initializer)
        values = [sess.run(iterator.get_next()) for iterator in (first, second, first)]
        feeds = sess.run(first.string_handle()), b"nonsense", [b"a", b"b"]
        return (
            values,
            [raises(sess.run, floats, {handle: x}) for x in feeds],
            raises(lambda: second.initializer),
        )


def case_initializers_check_the_structure():
    iterator = tf.data.Iterator.from_structure((tf.int32, tf.int32), ([], [None]))
    elements = (1, [[2]]), (1, 2), (1, [2.0]), 1, {"a": 1, "b": [2]}
    return [raises(iterator.make_initializer, D.from_tensors(element)) for element in elements]


def case_a_dataset_of_another_graph():
    dataset = D.range(3)
    with tf.Graph().as_default():
        item = dataset.make_one_shot_iterator().get_next()
        return (
            outcomes(tf.Session(), item),
            raises(dataset.make_initializable_iterator),
            raises(iter, dataset),
        )


def case_get_next_in_a_branch_and_in_a_map():
    first, second = (D.range(n, n + 5).make_initializable_iterator() for n in (0, 10))
    choice = tf.placeholder(tf.bool, [])
    item = tf.cond(choice, first.get_next, second.get_next)
    outer = D.range(9).map(lambda x: x * second.get_next()).make_initializable_iterator()
    with tf.Session() as sess:
        sess.run([first.initializer, second.initializer, outer.initializer])
        return [sess.run(item, {choice: x}) for x in (True, False, True)], outcomes(sess, outer.get_next())


def case_optionals():
    maybe = E.get_next_as_optional(D.from_tensors({"a": 1, "b": "x"}).make_one_shot_iterator())
    given = E.Optional.from_value((1.0, [2]))
    with tf.Session() as sess:
        seen = sess.run([maybe.has_value(), maybe.get_value(), given.get_value()])
        return seen, sess.run(maybe.has_value()), raises(sess.run, maybe.get_value())


def case_whole_datasets():
    count = tf.placeholder(tf.int64, [])
    single = E.get_single_element(D.range(count).map(lambda x: (x, "one")))
    sums = D.range(count).reduce(
        (np.int64(0), tf.zeros([0])), lambda s, x: (s[0] + x, tf.pad(s[1], [[0, 1]]))
    )
    with tf.Session() as sess:
        failures = [raises(sess.run, single, {count: n}) for n in (0, 2)]
        return sess.run(single, {count: 1}), failures, sess.run(sums, {count: 4}), sums[1].shape.as_list()


def case_eager_iteration():
    with context.eager_mode():
        v = tf.Variable(1, dtype=tf.int64)
        others = D.range(2)
        dataset = D.range(4).shuffle(4, 7).map(lambda x: {"x": x * v}).batch(3).prefetch(1)
        seen = [[batch["x"].numpy() for batch in dataset] for _ in range(2)]
        v.assign(10)
        seen.append(dataset.make_one_shot_iterator().get_next()["x"].numpy())
        seen.append([x.numpy() for x in D.range(2).flat_map(lambda _: others)])
        seen.append([[x.numpy() for x in window] for window in D.range(3).window(2)])
        return seen, raises(iter(D.range(0)).get_next), raises(dataset.make_initializable_iterator)


def case_options():
    a, b, c = (tf.data.Options() for _ in range(3))
    a.experimental_deterministic, c.experimental_deterministic = False, True
    b.experimental_optimization.map_fusion = True
    merged = D.range(1).with_options(a).batch(1).with_options(b).options()
    return (
        (
            merged.experimental_deterministic,
            merged.experimental_optimization.map_fusion,
            merged == a.merge(b),
        ),
        raises(a.merge, c),
        [raises(setattr, a, *pair) for pair in (("nothing", 1), ("experimental_slack", 3))],
    )


def case_specs_and_nest():
    sparse = tf.SparseTensor([[0]], [1], [3])
    dataset = D.from_tensors((sparse, {"x": [1.0]})).batch(2)
    value = ({"b": [1, 2], "a": 3}, (), 4)
    return (
        (str(dataset.element_spec[1]), repr(dataset), dataset.element_spec[0].shape.as_list()),
        [kind.__name__ for kind in nest.flatten(dataset.output_classes)],
        (nest.flatten(value), nest.pack_sequence_as(value, [5, 6, 7]), nest.flatten_up_to((0, 0, 0), value)),
        (raises(nest.pack_sequence_as, value, [1]), raises(nest.assert_same_structure, (1, 2), (1, (2,)))),
    )


def case_a_graph_with_datasets_is_saved_and_its_model_restored():
    x = (
        D.range(4)
        .map(lambda n: tf.cast(n, tf.float32))
        .shuffle(2)
        .batch(2)
        .make_one_shot_iterator()
        .get_next()
    )
    D.from_generator(lambda: [1], tf.int32).cache().make_initializable_iterator()
    y = tf.multiply(x, tf.Variable(3.0), name="y")
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        tf.train.Saver().save(sess, "./model")
    with tf.Graph().as_default(), tf.Session() as sess:
        tf.train.import_meta_graph("model.meta").restore(sess, "./model")
        return sess.run(y.name, {x.name: [1, 2]})


def case_python_control_flow_in_a_function():
    def signed(x):
        if x > 1:
            x = -x
        return x

    return elements(D.range(4).map(signed).batch(4))


def case_eager_seed_reaches_functions():
    with context.eager_mode():
        tf.set_random_seed(3)
        drawn = [x.numpy() for x in D.range(2).map(lambda _: tf.random_uniform([], seed=1))]
        tf.set_random_seed(None)
        return drawn

"""Variables, reductions, functions and input on three replicas of TensorFlow 2."""

import functools

import numpy as np
import tensorflow as tf
from casekit import raises

REFERENCE = "tf2"

tf.config.set_logical_device_configuration(
    tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * 3
)


@functools.cache
def mirrored():
    return tf.distribute.MirroredStrategy(["CPU:0", "CPU:1", "CPU:2"])


def local(value):
    return [
        tf.nest.map_structure(lambda x: x.numpy(), part)
        for part in mirrored().experimental_local_results(value)
    ]


def replica_id(dtype=tf.float32):
    return tf.cast(tf.distribute.get_replica_context().replica_id_in_sync_group, dtype)


def case_every_synchronization_and_aggregation():
    def behaviour(synchronization, aggregation):
        with mirrored().scope():
            v = tf.Variable(6.0, False, synchronization=synchronization, aggregation=aggregation)
        tf.function(lambda: mirrored().run(lambda: v.assign_add(replica_id() + 1)))()
        kind = f"{synchronization.name} {aggregation.name}"
        if kind == "ON_READ NONE":
            return local(v), raises(v.numpy)
        seen = [local(v), v.numpy()]
        v.assign(3.0)
        seen.append(local(v))
        if kind == "ON_READ SUM":
            return seen, raises(v.assign_sub, 1.0)
        v.assign_sub(1.0)
        return seen, local(v)

    kinds = tf.VariableSynchronization.ON_WRITE, tf.VariableSynchronization.ON_READ
    return {f"{s.name} {a.name}": behaviour(s, a) for s in kinds for a in tf.VariableAggregation}


def case_reductions_of_uneven_parts_and_their_errors():
    strategy = mirrored()
    parts = strategy.run(lambda: tf.ones([replica_id(tf.int32), 2]) * (replica_id() + 1))
    whole = strategy.run(lambda: replica_id(tf.int32) ** 2)
    results = [
        strategy.reduce("MEAN", parts, 0),
        strategy.reduce("SUM", parts, (0, 1)),
        strategy.reduce("MEAN", whole, None),
        strategy.reduce("MEAN", tf.constant(2.0), None),
        strategy.gather(parts, 0),
    ]

    def uneven():
        if int(replica_id()):
            tf.distribute.get_replica_context().merge_call(lambda _: None)

    def in_a_function():
        tf.function(lambda: tf.distribute.get_replica_context().merge_call(lambda _: None))()

    errors = [raises(strategy.run, each) for each in (uneven, in_a_function, lambda: 1 / 0)]
    errors += [raises(strategy.reduce, "SUM", tf.constant(2.0), None), raises(tf.convert_to_tensor, parts)]
    return [x.numpy() for x in results], errors


def case_gradients_cross_all_reduce_and_all_gather():
    def replica():
        context, x = tf.distribute.get_replica_context(), tf.fill([2], replica_id() + 1)
        with tf.GradientTape() as tape:
            tape.watch(x)
            mean, every = context.all_reduce("MEAN", x**2), context.all_gather(x, 0)
            loss = tf.reduce_sum(mean) * replica_id()
        return mean, every, tape.gradient(loss, x)

    return local(tf.function(lambda: mirrored().run(replica))())


def case_a_function_as_the_replica_and_loops_over_input():
    strategy = mirrored()
    with strategy.scope():
        w, optimizer = tf.Variable([1.0, 2.0]), tf.compat.v1.train.AdagradOptimizer(0.1)

    @tf.function
    def scaled(x):
        return x * w

    @tf.function
    def replica(x):
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(scaled(x) ** 2)
        optimizer.apply_gradients([(tape.gradient(loss, w), w)])
        return loss

    @tf.function
    def epoch(batches):
        total = 0.0
        for batch in batches:
            total += strategy.reduce("SUM", strategy.run(replica, (batch,)), None)
        return total

    @tf.function
    def steps(batch):
        for _ in tf.range(2):
            strategy.run(replica, (batch,))

    rows = np.arange(12, dtype=np.float32).reshape(6, 2) / 10
    batches = strategy.experimental_distribute_dataset(
        tf.data.Dataset.from_tensor_slices(rows).batch(3, True)
    )
    first = next(iter(batches))
    losses = local(strategy.run(replica, (first,))), epoch(batches).numpy()
    steps(first)
    return losses, local(w)


def case_how_batches_are_split():
    strategy, numbers = mirrored(), tf.data.Dataset.range

    def split(dataset):
        batches = strategy.experimental_distribute_dataset(dataset)
        shape = tf.nest.flatten(batches.element_spec)[0]._value_specs[0].shape.as_list()
        return shape, [local(batch) for batch in batches]

    named = numbers(4).map(lambda i: {"i": i, "text": tf.strings.as_string(i)})
    sparse = tf.data.Dataset.from_tensors(tf.sparse.from_dense([[1, 0], [0, 2], [3, 0], [0, 4], [5, 0]]))
    pieces = strategy.experimental_local_results(next(iter(strategy.experimental_distribute_dataset(sparse))))
    return (
        [split(x) for x in (numbers(11).batch(7), numbers(6).batch(6, True), named.batch(4, True))],
        [piece.values.numpy() for piece in pieces],
    )


def case_each_replica_draws_its_own_numbers():
    with mirrored().scope():
        generator = tf.random.Generator.from_seed(1)
    draws = [local(mirrored().run(lambda: generator.normal([2]))), generator.normal([2]).numpy()]
    return draws, local(generator.state)

"""MirroredStrategy of TF 2.x on two logical CPU devices."""

import functools

import casekit
import numpy as np
import tensorflow as tf

REFERENCE = "tf2"

tf.config.set_logical_device_configuration(
    tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * 2
)


def data(*shape, seed=0):
    return np.random.RandomState(seed).uniform(-1, 1, shape).astype(np.float32)


@functools.lru_cache(maxsize=None)
def mirrored():
    """Returns the one strategy of this process; TensorFlow's collectives clash between two."""
    return tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])


def local(strategy, value):
    return [part.numpy() for part in strategy.experimental_local_results(value)]


def replica_id():
    return tf.cast(tf.distribute.get_replica_context().replica_id_in_sync_group, tf.float32)


def case_scope_makes_mirrored_variables():
    strategy = mirrored()
    with strategy.scope():
        v = tf.Variable([1.0, 2.0], name="v")
        inside = tf.distribute.has_strategy(), tf.distribute.in_cross_replica_context()
    v.assign_add([1.0, 1.0])
    copies = [(copy.name, copy.device[-5:]) for copy in strategy.experimental_local_results(v)]
    return (
        strategy.num_replicas_in_sync,
        inside,
        tf.distribute.has_strategy(),
        copies,
        local(strategy, v),
    )


def case_run_reduce_and_gather():
    strategy = mirrored()
    inputs = strategy.experimental_distribute_values_from_function(
        lambda c: tf.constant(data(2, 2, seed=c.replica_id_in_sync_group))
    )
    outputs = strategy.run(lambda x, shift: x + shift * replica_id(), args=(inputs,), kwargs={"shift": 10.0})
    reduced = [strategy.reduce(op, outputs, axis).numpy() for op in ("SUM", "MEAN") for axis in (None, 0)]
    return local(strategy, outputs), reduced, strategy.gather(outputs, axis=0).numpy()


def case_merge_call_and_all_reduce():
    strategy, merges = mirrored(), []

    def merge(distribution, values):
        merges.append(tf.distribute.in_cross_replica_context())
        return distribution.reduce("SUM", values, axis=None)

    def replica():
        context, mine = tf.distribute.get_replica_context(), replica_id() + 1
        return tf.stack([mine / context.merge_call(merge, args=(mine,)), context.all_reduce("MEAN", mine)])

    return local(strategy, strategy.run(replica)), merges


def case_variable_aggregation_and_sync_on_read():
    strategy = mirrored()
    with strategy.scope():
        mean = tf.Variable(0.0, aggregation=tf.VariableAggregation.MEAN)
        total = tf.Variable(
            0.0,
            synchronization=tf.VariableSynchronization.ON_READ,
            aggregation=tf.VariableAggregation.SUM,
        )

    def replica():
        mean.assign_add(replica_id() + 1)
        total.assign_add(replica_id() + 1)

    tf.function(lambda: strategy.run(replica))()
    return local(strategy, mean), local(strategy, total), total.numpy()


def case_distributed_dataset_with_an_uneven_last_batch():
    strategy, results = mirrored(), []
    for size in (7, 5):
        dataset = strategy.experimental_distribute_dataset(tf.data.Dataset.range(size).batch(4))
        results.append([local(strategy, batch) for batch in dataset])
    return results


def case_datasets_from_function_get_an_input_context():
    strategy, seen = mirrored(), []

    def make(context):
        seen.append((context.num_input_pipelines, context.input_pipeline_id, context.num_replicas_in_sync))
        seen.append(casekit.raises(context.get_per_replica_batch_size, 5))
        return tf.data.Dataset.range(6).batch(context.get_per_replica_batch_size(4))

    return [local(strategy, batch) for batch in strategy.distribute_datasets_from_function(make)], seen


def case_training_equals_the_single_device_run():
    def train(strategy):
        with strategy.scope():
            w, optimizer = tf.Variable(data(3, 1)), tf.compat.v1.train.MomentumOptimizer(0.1, 0.9)

        def replica(x, y):
            with tf.GradientTape() as tape:
                loss = tf.nn.compute_average_loss(tf.square(x @ w - y)[:, 0], global_batch_size=4)
            optimizer.apply_gradients([(tape.gradient(loss, w), w)])
            return loss

        step = tf.function(lambda batch: strategy.reduce("SUM", strategy.run(replica, batch), axis=None))
        dataset = tf.data.Dataset.from_tensor_slices((data(11, 3, seed=1), data(11, 1, seed=2))).batch(4)
        return [step(batch).numpy() for batch in strategy.experimental_distribute_dataset(dataset)], w.numpy()

    return train(mirrored()), train(tf.distribute.get_strategy())


def case_mirrored_checkpoint_loads_without_a_strategy():
    strategy = mirrored()
    with strategy.scope():
        v = tf.Variable([1.0, 2.0])
    single = tf.Variable([0.0, 0.0])
    tf.train.Checkpoint(v=single).read(tf.train.Checkpoint(v=v).write("mirrored"))
    single.assign(3 * single)
    tf.train.Checkpoint(v=v).read(tf.train.Checkpoint(v=single).write("single"))
    return local(strategy, v), tf.train.list_variables("mirrored")

"""Several devices in TF 1.x graphs: MirroredStrategy, hand-made towers and cluster descriptions."""

import json
import os
from unittest import mock

import casekit
import numpy as np
import tensorflow as tf

REFERENCE = "tf1"


def data(*shape, seed=0):
    return np.random.RandomState(seed).uniform(-1, 1, shape).astype(np.float32)


def mirrored():
    return tf.distribute.MirroredStrategy(["/cpu:0", "/cpu:1"])


def started():
    sess = tf.Session(config=tf.ConfigProto(device_count={"CPU": 2}))
    sess.run(tf.global_variables_initializer())
    return sess


def case_get_variable_names_ignore_name_scopes_in_every_context():
    def replica():
        inner = tf.get_variable("inner", initializer=2.0)
        with tf.name_scope("ignored"):
            merged = tf.distribute.get_replica_context().merge_call(
                lambda _: tf.get_variable("merged", initializer=3.0)
            )
        return inner, merged

    strategy = mirrored()
    with strategy.scope(), tf.name_scope("model"):
        made = (tf.get_variable("outer", initializer=1.0),) + strategy.extended.call_for_each_replica(replica)
    copies = [strategy.experimental_local_results(v) for v in made]
    return (
        [[v.name for v in group] for group in copies],
        started().run(copies),
        len(tf.global_variables()),
    )


def case_replica_results_reduce():
    strategy, x = mirrored(), tf.placeholder(tf.float32, [2])
    with strategy.scope():
        outputs = strategy.experimental_run_v2(
            lambda: x + tf.to_float(tf.distribute.get_replica_context().replica_id_in_sync_group)
        )
        reduced = [
            strategy.reduce(op, outputs, axis=None)
            for op in (tf.distribute.ReduceOp.SUM, tf.distribute.ReduceOp.MEAN)
        ]
    return started().run([strategy.experimental_local_results(outputs), reduced], {x: [1, 5]})


def case_distributed_iterator_ends_and_restarts():
    strategy = mirrored()
    iterator = strategy.experimental_distribute_dataset(
        tf.data.Dataset.range(7).batch(4)
    ).make_initializable_iterator()
    batch = strategy.experimental_local_results(iterator.get_next())
    with started() as sess:
        sess.run(iterator.initialize())
        seen = [sess.run(batch), sess.run(batch), casekit.raises(sess.run, batch)]
        sess.run(iterator.initialize())
        return seen, sess.run(batch)


def case_mirrored_training_step_equals_the_single_device_one():
    def train(strategy):
        with strategy.scope():
            w = tf.get_variable("w", initializer=data(3, 1), use_resource=True)
            optimizer = tf.train.GradientDescentOptimizer(0.1)
            dataset = tf.data.Dataset.from_tensor_slices(data(8, 3, seed=1)).batch(4)
            iterator = strategy.make_dataset_iterator(dataset)
            replica = lambda x: optimizer.minimize(tf.reduce_sum((tf.matmul(x, w) - 1) ** 2) / 4)
            step = tf.group(strategy.experimental_local_results(strategy.experimental_run(replica, iterator)))
        with started() as sess:
            for op in (iterator.initialize(), step, step):
                sess.run(op)
            return sess.run(strategy.experimental_local_results(w))

    two = train(mirrored())
    with tf.Graph().as_default():
        return two, train(tf.distribute.OneDeviceStrategy("/cpu:0"))


def case_hand_made_towers_average_their_gradients():
    optimizer, gradients = tf.train.GradientDescentOptimizer(0.1), []
    for i, shard in enumerate(tf.split(data(4, 3), 2)):
        with tf.device("/cpu:%d" % i), tf.name_scope("tower_%d" % i), tf.variable_scope("net", reuse=i > 0):
            w = tf.get_variable("w", initializer=data(3, 1, seed=1))
            gradients.append(optimizer.compute_gradients(tf.reduce_mean(tf.matmul(shard, w) ** 2))[0][0])
    step = optimizer.apply_gradients([(tf.add_n(gradients) / 2, w)])
    with started() as sess:
        sess.run(step)
        return sess.run(w), w.device, [gradient.device for gradient in gradients]


def case_tf_config_and_replica_device_setter_describe_a_cluster():
    cluster = {
        "chief": ["localhost:1"],
        "worker": ["localhost:2", "localhost:3"],
        "ps": ["localhost:4", "localhost:5"],
    }
    with mock.patch.dict(
        os.environ,
        TF_CONFIG=json.dumps({"cluster": cluster, "task": {"type": "worker", "index": 1}}),
    ):
        resolver = tf.distribute.cluster_resolver.TFConfigClusterResolver()
        spec, task = resolver.cluster_spec(), (resolver.task_type, resolver.task_id)
    with tf.device(tf.train.replica_device_setter(cluster=spec, worker_device="/job:worker/task:1")):
        variables = [tf.Variable(0.0) for _ in range(3)]
        total = tf.add_n(variables)
    return spec.as_dict(), task, [v.device for v in variables], total.device


def case_multi_worker_strategy_without_a_cluster_is_one_replica():
    with mock.patch.dict(os.environ, TF_CONFIG="{}"):
        strategy = tf.distribute.experimental.MultiWorkerMirroredStrategy()
    with strategy.scope():
        v = tf.get_variable("v", initializer=2.0)
        total = strategy.reduce(
            tf.distribute.ReduceOp.SUM, strategy.experimental_run_v2(lambda: 3 * v), axis=None
        )
    return strategy.num_replicas_in_sync, started().run(total)


def case_automatic_sharding_splits_the_files_between_input_pipelines():
    from tensorflow.python.distribute import input_ops

    for n in range(3):
        with open("part%d" % n, "w") as file:
            file.write("%da\n%db\n" % (n, n))
    lines = (
        tf.data.Dataset.from_tensor_slices(["part0", "part1", "part2"])
        .flat_map(tf.data.TextLineDataset)
        .batch(9)
    )
    contexts = [tf.distribute.InputContext(2, i, 2) for i in range(2)]
    shards = [
        input_ops.auto_shard_dataset(lines, c.num_input_pipelines, c.input_pipeline_id) for c in contexts
    ]
    return started().run([tf.data.make_one_shot_iterator(shard).get_next() for shard in shards])

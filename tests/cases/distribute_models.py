"""TensorFlow 1 models under a strategy: optimizers, statistics, checkpoints, Estimators and local servers."""

import numpy as np
import tensorflow as tf
from casekit import raises

REFERENCE = "tf1"


def data(*shape, seed=0):
    return np.random.RandomState(seed).uniform(-1, 1, shape).astype(np.float32)


def mirrored():
    return tf.distribute.MirroredStrategy(["/cpu:0", "/cpu:1"])


def started():
    sess = tf.Session(config=tf.ConfigProto(device_count={"CPU": 2}))
    sess.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
    return sess


def replica_id():
    return tf.distribute.get_replica_context().replica_id_in_sync_group


def case_optimizers_with_slots_sparse_gradients_and_a_checkpoint():
    strategy = mirrored()

    def replica():
        table = tf.get_variable("table", initializer=data(4, 2))
        w = tf.get_variable("w", initializer=data(2, 1, seed=1))
        loss = tf.reduce_sum(tf.matmul(tf.gather(table, [0, replica_id() + 1]), w) ** 2)
        return tf.train.AdamOptimizer(0.1).minimize(loss, tf.train.get_global_step())

    with strategy.scope():
        tf.train.create_global_step()
        step = strategy.experimental_local_results(strategy.experimental_run_v2(replica))
        saver = tf.train.Saver()
    every = {v.name: strategy.experimental_local_results(v) for v in tf.global_variables()}
    sess = started()
    sess.run(step)
    path = saver.save(sess, "./model")
    sess.run(step)
    twice = sess.run(every)
    saver.restore(sess, path)
    return twice, sess.run(every), tf.train.list_variables(path)


def case_batch_statistics_moving_averages_and_metrics():
    strategy = mirrored()

    def replica():
        x = tf.gather(data(2, 3, 2), replica_id())
        layer = tf.layers.BatchNormalization(momentum=0.5, name="norm")
        layer(x, training=True)
        value, update = tf.metrics.mean(x)
        averaged = tf.get_variable("averaged", initializer=0.0, trainable=False)
        from tensorflow.python.training.moving_averages import assign_moving_average

        moved = assign_moving_average(averaged, x[0, 0], 0.5, zero_debias=False)
        return tf.group(update, moved, *layer.updates[-2:]), value

    with strategy.scope():
        step, value = map(strategy.experimental_local_results, strategy.experimental_run_v2(replica))
        saver = tf.train.Saver()
    sess = started()
    sess.run(step)
    reader = tf.train.load_checkpoint(saver.save(sess, "./model"))
    return sess.run(value[0]), {name: reader.get_tensor(name) for name in reader.get_variable_to_shape_map()}


def case_mirrored_updates_in_a_replica_need_an_aggregation():
    strategy = mirrored()
    with strategy.scope():
        v = tf.get_variable("v", initializer=1.0)
        return raises(strategy.experimental_run_v2, lambda: v.assign_add(1.0))


def case_estimator_trains_and_evaluates_on_replicas():
    def model_fn(features, labels, mode):
        start = tf.constant_initializer(data(3, 1))
        guess = tf.layers.dense(features["x"], 1, kernel_initializer=start)
        loss = tf.losses.mean_squared_error(labels, guess)
        tf.summary.scalar("guess", tf.reduce_mean(guess))
        if mode == tf.estimator.ModeKeys.EVAL:
            metrics = {"error": tf.metrics.mean_absolute_error(labels, guess)}
            return tf.estimator.EstimatorSpec(mode, loss=loss, eval_metric_ops=metrics)
        step = tf.train.MomentumOptimizer(0.1, 0.9).minimize(loss, tf.train.get_global_step())
        return tf.estimator.EstimatorSpec(mode, loss=loss, train_op=step)

    def input_fn():
        return tf.data.Dataset.from_tensor_slices(({"x": data(12, 3, seed=1)}, data(12, 1, seed=2))).batch(2)

    config = tf.estimator.RunConfig(
        train_distribute=mirrored(),
        eval_distribute=mirrored(),
        session_config=tf.ConfigProto(device_count={"CPU": 2}, allow_soft_placement=True),
    )
    estimator = tf.estimator.Estimator(model_fn, "model", config).train(input_fn).train(input_fn, steps=1)
    weights = {name: estimator.get_variable_value(name) for name in estimator.get_variable_names()}
    return weights, estimator.evaluate(input_fn)


def case_sessions_on_a_server_share_its_state():
    server = tf.train.Server.create_local_server()
    v, draw = tf.Variable(1.0), tf.random_uniform([], seed=1)
    shared, own = (tf.FIFOQueue(2, tf.int32, shared_name=name) for name in ("shared", None))
    with tf.container("other"):
        w = tf.Variable(5.0)
    with tf.Session(server.target) as first:
        first.run([v.initializer, w.initializer, shared.enqueue(3), own.enqueue(4)])
        first.run(v.assign_add(1.0))
        drawn = first.run(draw)
    second = tf.Session(server.target)
    seen = second.run([v, shared.size(), own.size()]), second.run(draw) == drawn
    isolated = tf.Session(server.target, config=tf.ConfigProto(isolate_session_state=True))
    failures = [raises(isolated.run, v), raises(tf.Session().run, v)]
    tf.Session.reset(server.target, ["other"])
    third = tf.Session(server.target)
    return seen, failures, third.run(v), raises(third.run, w)


def case_workers_of_a_local_cluster_share_the_parameter_servers():
    # Not create_local_cluster, for which TensorFlow needs the package portpicker.
    cluster = {"worker": ["127.0.0.1:23411", "127.0.0.1:23412"], "ps": ["127.0.0.1:23413"]}
    if not SERVERS:
        SERVERS.extend(tf.train.Server(cluster, *task) for task in (("worker", 0), ("worker", 1), ("ps", 0)))
    with tf.device(tf.train.replica_device_setter(cluster=cluster)):
        v = tf.Variable(1.0)
        step = v.assign_add(2.0)
    local = tf.Variable(7.0, name="local")
    first, second = (tf.Session(server.target) for server in SERVERS[:2])
    first.run([v.initializer, local.initializer])
    names = sorted(device.name for device in first.list_devices() if device.device_type == "CPU")
    seen = second.run(step), first.run(v), second.run(local)
    with tf.Graph().as_default(), tf.device("/job:ps"):
        seen += (tf.Session(SERVERS[1].target).run(tf.Variable(0.0, name="local")),)
    with tf.device("/job:absent"):
        lost = tf.Variable(0.0)
    return seen, names, raises(first.run, lost.initializer)


SERVERS = []

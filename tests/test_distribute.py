"""Programs over a mesh of devices, and servers in this process."""

import re

import numpy as np
import pytest
import tensorflow as tf

import tfcompat
from tfcompat.runtime import policy
from tfcompat.runtime.store import Shard

CPUS = ["/cpu:0", "/cpu:1", "/cpu:2"]
RANDOM = np.random.RandomState(0)
ROWS, LABELS = RANDOM.rand(6, 4).astype(np.float32), RANDOM.randint(0, 3, 6)


@pytest.fixture(autouse=True)
def compiling(monkeypatch):
    monkeypatch.setattr(policy, "compile_mode", "always")
    with tf.Graph().as_default():
        yield


def started():
    sess = tf.Session(config=tf.ConfigProto(device_count={"CPU": 3}))
    sess.run(tf.global_variables_initializer())
    return sess


def lowered(sess, fetches, feed=None, platform="cpu"):
    (segment,) = [each for each in tfcompat.explain(sess, fetches, feed).segments if each.kind == "compiled"]
    return segment.lower(platform).as_text()


def count(op, text):
    return len(re.findall(rf"stablehlo\.{op}\b", text))


def replicated_step(strategy, labels=LABELS):
    def replica(batch):
        w = tf.get_variable("w", initializer=ROWS[:3].T, use_resource=True)
        losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=batch[1], logits=batch[0] @ w)
        return tf.train.MomentumOptimizer(0.1, 0.9).minimize(tf.reduce_sum(losses))

    with strategy.scope():
        iterator = strategy.make_dataset_iterator(tf.data.Dataset.from_tensors((ROWS, labels)).repeat())
        step = strategy.group(strategy.experimental_run(replica, iterator))
    sess = started()
    sess.run(iterator.initializer)
    return sess, step, strategy.experimental_local_results(tf.trainable_variables()[0])


def test_a_replicated_step_is_one_program_with_an_all_reduce():
    with tf.Graph().as_default():
        alone, step, (w,) = replicated_step(tf.distribute.OneDeviceStrategy("/cpu:0"))
        alone.run(step), alone.run(step)
        expected, plain = alone.run(w), lowered(alone, step)
    sess, step, copies = replicated_step(tf.distribute.MirroredStrategy(CPUS))
    sess.run(step), sess.run(step)

    held = [sess._store.cells["", copy.op.name].value for copy in copies]
    assert all(type(shard) is Shard for shard in held)
    assert [shard.array.addressable_shards[shard.lane].device.id for shard in held] == [0, 1, 2]
    np.testing.assert_allclose(sess.run(copies), [expected] * 3, rtol=1e-5)
    for platform in ("cpu", "cuda", "tpu"):
        text = lowered(sess, step, platform=platform)
        assert "mhlo.num_partitions = 3" in text
        assert (count("all_reduce", text), count("case", text)) == (1, 0)
        assert count("dot_general", text) == count("dot_general", plain) == 2  # Not once for each replica.
        # Only the flags of the checks are gathered: no batch, weight or gradient.
        assert set(re.findall(r"all_gather.*-> tensor<(\w+)>", text)) <= {"3xi1", "3x1xi1"}


def test_a_failed_check_on_one_replica_leaves_every_copy_as_it_was():
    sess, step, copies = replicated_step(tf.distribute.MirroredStrategy(CPUS), np.array([0, 0, 7, 0, 0, 0]))
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"replica_1/.*label value of 7"):
        sess.run(step)
    np.testing.assert_array_equal(sess.run(copies), [ROWS[:3].T] * 3)


def test_hand_made_towers_run_on_their_devices():
    x, w = tf.placeholder(tf.float32, [6, 4]), tf.Variable(ROWS.T)
    outputs = []
    for device, part in zip(CPUS, tf.split(x, 3)):
        with tf.device(device):
            outputs.append(tf.reduce_sum(part @ w))
    with tf.device("/cpu:2"):
        odd = tf.sin(outputs[0])
    fetches, sess = [tf.add_n(outputs), odd], started()
    products = ROWS @ ROWS.T
    assert sess.run(fetches, {x: ROWS}) == pytest.approx([products.sum(), np.sin(products[:2].sum())], 1e-4)
    text = lowered(sess, fetches, {x: ROWS})
    assert [count(op, text) for op in ("dot_general", "all_reduce", "case")] == [1, 1, 1]
    assert text.index("stablehlo.case") < text.index("stablehlo.sine")


def scattered_program(seed, is_placed):
    """Towers that are nearly alike, and now and then borrow a value or a device from another."""
    plan = np.random.RandomState(seed)
    x = tf.placeholder(tf.float32, [2, 2])
    variables = [tf.Variable(plan.rand(2, 2).astype(np.float32), use_resource=True) for _ in CPUS]
    towers = [[x * (index + 1), v.read_value()] for index, v in enumerate(variables)]
    makers = [
        lambda a, b, n: a + b,
        lambda a, b, n: tf.tanh(a @ b),
        lambda a, b, n: a * n - b,
        lambda a, b, n: tf.add_n([tower[1] for tower in towers]) + a,
        lambda a, b, n: tf.gather(a, tf.cast(b[0] > 0.5, tf.int32)),
        lambda a, b, n: tf.cond(a[0, 0] > b[0, 0], lambda: a + n, lambda: b),
        lambda a, b, n: tf.while_loop(lambda i, _: i < 2, lambda i, y: (i + 1, y * 0.5 + n), (0, a))[1],
    ]
    for _ in range(6):
        make, picks = makers[plan.randint(len(makers))], plan.randint(1, 3, 2)
        for index, tower in enumerate(towers):
            other, device = (plan.randint(3) if plan.rand() < 0.15 else index for _ in range(2))
            with tf.device(CPUS[device] if is_placed else None):
                tower.append(make(tower[-picks[0]], towers[other][-picks[1]], float(plan.randint(2))))
    ends, writes = [tower[-1] for tower in towers], []
    for device, v in zip(CPUS[: plan.randint(2, 4)], variables):
        with tf.device(device if is_placed else None), tf.control_dependencies(ends):
            writes.append(v.assign(tf.tanh(v * ends[plan.randint(3)])).op)
    sess = started()
    results = []
    for _ in range(3):
        results += [*sess.run([ends, writes], {x: ROWS[:2, :2]})[0], *sess.run(variables)]
        if len(results) == 12:
            variables[1].load(ROWS[2:4, :2], sess)
    return results


@pytest.mark.parametrize("seed", range(6))
def test_placement_changes_no_result(seed, monkeypatch):
    found = scattered_program(seed, True)
    monkeypatch.setattr(policy, "compile_mode", "never")
    with tf.Graph().as_default():
        np.testing.assert_allclose(found, scattered_program(seed, False), rtol=1e-4, atol=1e-5)


def test_a_local_cluster_shares_its_parameter_servers_between_graphs():
    workers, _ = tf.test.create_local_cluster(2, 1)

    def worker(index):
        with tf.Graph().as_default():
            with tf.device(tf.train.replica_device_setter(1, worker_device=f"/job:worker/task:{index}")):
                step = tf.assign_add(tf.train.create_global_step(), 1)
            with tf.train.MonitoredTrainingSession(workers[index].target, is_chief=not index) as sess:
                return sess.run(step)

    assert [worker(0), worker(1), worker(1)] == [1, 2, 3]


def test_parameter_servers_in_other_processes_are_refused():
    cluster = {"worker": ["localhost:0"], "ps": ["127.0.0.1:1"]}
    server = tf.train.Server(cluster, "worker")
    with tf.device(tf.train.replica_device_setter(cluster=cluster)):
        v = tf.Variable(1.0)
    attempts = [
        server.join,
        lambda: tf.Session(server.target, config=tf.ConfigProto(allow_soft_placement=True)).run(
            v.initializer
        ),
        lambda: tf.Session("grpc://127.0.0.1:1"),
        tf.distribute.experimental.ParameterServerStrategy,
    ]
    for attempt in attempts:
        with pytest.raises(NotImplementedError, match=r"(?s)MultiWorkerMirroredStrategy.*test_distribute.py"):
            attempt()


def test_a_tpu_strategy_without_a_tpu_says_so_and_runs_here(caplog):
    resolver = tf.distribute.cluster_resolver.TPUClusterResolver
    with pytest.raises(ValueError, match="no TPU"):
        resolver()
    with pytest.raises(NotImplementedError, match="remote TPU"):
        resolver("some-tpu")
    tf.config.experimental_connect_to_cluster(resolver("local"))
    tf.tpu.experimental.initialize_tpu_system(resolver("local"))
    tf.get_logger().addHandler(caplog.handler)
    try:
        sess, step, (w,) = replicated_step(tf.distribute.experimental.TPUStrategy(resolver("local")))
    finally:
        tf.get_logger().removeHandler(caplog.handler)
    assert "No TPU found" in caplog.text
    sess.run(step)
    assert not np.allclose(sess.run(w), ROWS[:3].T)


def test_towers_average_their_gradients_as_in_1_12():
    strategy = tf.contrib.distribute.MirroredStrategy(CPUS[:2])
    with strategy.scope():
        w, optimizer = tf.get_variable("w", initializer=1.0), tf.train.GradientDescentOptimizer(1.0)
        numbers = strategy.distribute_dataset(lambda: tf.data.Dataset.from_tensor_slices([2.0, 4.0]))
        x = numbers.make_one_shot_iterator().get_next()
        step = strategy.group(strategy.call_for_each_tower(lambda x: optimizer.minimize(x * w), x))
        total = strategy.unwrap(strategy.reduce(tf.VariableAggregation.SUM, x, "/cpu:0"))
    sess = started()
    assert (sess.run([step, total])[1], sess.run(strategy.unwrap(w))) == ((6.0,), (-2.0, -2.0))


def test_a_gradient_across_the_replicas_is_refused():
    strategy = tf.distribute.MirroredStrategy(CPUS)
    with strategy.scope():
        w = tf.Variable(1.0)
        total = strategy.reduce("SUM", strategy.experimental_run_v2(lambda: w * 2))
        with pytest.raises(ValueError, match="must be taken in a replica"):
            tf.gradients(total, w)

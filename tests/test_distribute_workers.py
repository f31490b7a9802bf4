"""Worker processes on 127.0.0.1."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from programs import ROOT

WORKER = Path(__file__).with_name("cluster_worker.py")
ROWS = np.random.RandomState(0).uniform(-1, 1, (11, 4)).astype(np.float32)
SECONDS_TO_NOTICE_A_DEATH = 30  # As docs/distribute.md states.


def free_addresses(count):
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [f"127.0.0.1:{each.getsockname()[1]}" for each in sockets]


def tf_config(cluster, index=0, job="worker"):
    return json.dumps({"cluster": cluster, "task": {"type": job, "index": index}})


@pytest.fixture
def start_workers():
    started = []

    def start(*arguments):
        cluster, pipe = {"worker": free_addresses(2)}, subprocess.PIPE
        for index in range(2):
            env = os.environ | {"PYTHONPATH": str(ROOT), "TF_CONFIG": tf_config(cluster, index)}
            command = [sys.executable, *map(str, arguments)]
            started.append(
                subprocess.Popen(command, env=env, stdin=pipe, stdout=pipe, stderr=pipe, text=True)
            )
        return started[-2:]

    yield start
    for process in started:
        with process:
            process.kill()


def report(process):
    while not (line := process.stdout.readline()).startswith("{"):  # Gloo prints a line of its own.
        assert line, process.stderr.read()
    return json.loads(line)


def reports_until_the_end(process):
    out, err = process.communicate(timeout=200)
    assert process.returncode == 0, err
    return [json.loads(line) for line in out.splitlines() if line.startswith("{")]


def one_process(steps):
    """What training on each whole batch gives, in NumPy."""
    w, velocity, seen, reports = np.full(3, 0.5), np.zeros(3), 0, []
    for step in range(steps):
        rows = ROWS[step % 3 * 5 :][:5]
        velocity = 0.9 * velocity + 2 * rows[:, :3].T @ (rows[:, :3] @ w - rows[:, 3]) / 5
        w, seen = w - 0.1 * velocity, seen + len(rows)
        reports.append(
            {"step": step + 1, "seen": seen, "w": pytest.approx(w, 1e-5), "gathered": list(rows[:, 0])}
        )
    return reports


def listening_hosts(process):
    """In the kernel's notation."""
    links = {os.readlink(path) for path in Path(f"/proc/{process.pid}/fd").iterdir()}
    tables = [path for name in ("tcp", "tcp6") if (path := Path(f"/proc/{process.pid}/net/{name}")).exists()]
    rows = [line.split() for path in tables for line in path.read_text().splitlines()[1:]]
    return {row[1].split(":")[0] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in links}


def test_two_workers_train_like_one_process_notice_a_death_and_resume(start_workers, tmp_path):
    expected = one_process(6)
    chief, other = start_workers(WORKER, tmp_path / "model", 6, "pause")
    for step in range(2):
        assert [report(chief), report(other)] == [expected[step]] * 2
        if step == 0:
            print(file=chief.stdin, flush=True)
            print(file=other.stdin, flush=True)
    if sys.platform == "linux":
        assert listening_hosts(chief) | listening_hosts(other) == {"0100007F"}

    chief.kill()
    _, error = other.communicate("\n", timeout=SECONDS_TO_NOTICE_A_DEATH)
    assert other.returncode == 1
    assert "UnavailableError: Lost the connection to one of the workers 127.0.0.1:" in error

    for process in start_workers(WORKER, tmp_path / "model", 6):
        assert reports_until_the_end(process) == expected[2:]


ESTIMATOR = """
    import json, sys
    import numpy as np
    import tfcompat
    tfcompat.install(api=1)
    import tensorflow as tf

    folder, strategy = sys.argv[1], tf.contrib.distribute.CollectiveAllReduceStrategy()

    def input_fn(input_context):
        return tf.data.Dataset.range(8).shard(2, input_context.input_pipeline_id).batch(2)

    def model_fn(features, mode):
        x = tf.to_float(features)[:, None]
        norm = tf.layers.BatchNormalization(momentum=0.5)
        norm(x, training=True)
        loss = tf.reduce_mean(x * tf.get_variable("w", initializer=1.0))
        step = tf.train.GradientDescentOptimizer(0.1).minimize(loss, tf.train.get_global_step())
        return tf.estimator.EstimatorSpec(mode, loss=loss, train_op=tf.group(step, norm.updates))

    config = tf.estimator.RunConfig(train_distribute=strategy)
    tf.estimator.Estimator(model_fn, folder + "/model", config).train(input_fn)

    names = tf.data.Dataset.list_files(folder + "/part*")
    lines = names.interleave(tf.data.TextLineDataset, 1).batch(2)
    iterator = strategy.experimental_distribute_dataset(lines).make_initializable_iterator()
    gathered, sess, seen = strategy.gather(iterator.get_next(), 0), tf.Session(), []
    sess.run(iterator.initializer)
    try:
        while True:
            seen += [line.decode() for line in sess.run(gathered)]
    except tf.errors.OutOfRangeError:
        pass
    try:
        sess.run(strategy.reduce("SUM", tf.zeros(1 + strategy.cluster_resolver.task_id)))
    except tf.errors.FailedPreconditionError as error:
        print(json.dumps({"lines": sorted(seen), "error": error.message}))
"""


def test_an_estimator_files_of_uneven_length_and_workers_out_of_step(start_workers, tmp_path):
    for name, text in {"part0": "a\nb\nc\nd\ne\n", "part1": "f\n", "part2": "gg\n"}.items():
        (tmp_path / name).write_text(text)
    for process in start_workers("-c", textwrap.dedent(ESTIMATOR), tmp_path):
        (found,) = reports_until_the_end(process)
        assert found["lines"] == [*"abcdef", "gg"]
        assert "The workers are out of step" in found["error"]
    saved = tf.train.load_checkpoint(str(tmp_path / "model")).get_tensor
    # The two steps see the numbers 0 to 3, and 4 to 7.
    assert (saved("global_step"), saved("w")) == (2, pytest.approx(1 - 0.1 * (1.5 + 5.5)))
    assert saved("batch_normalization/moving_mean") == pytest.approx(1.5 / 4 + 5.5 / 2)


@pytest.mark.parametrize(
    ("config", "error", "words"),
    [
        ("{", ValueError, "TF_CONFIG is not valid JSON"),
        ('{"cluster": []}', ValueError, "must be an object"),
        (tf_config({"worker": ["127.0.0.1:1"], "ps": ["127.0.0.1:2"]}), NotImplementedError, "MultiWorker"),
        (tf_config({"worker": ["127.0.0.1:1", "127.0.0.1:2"]}, 2), ValueError, "name no task"),
        (tf_config({"worker": ["127.0.0.1:1"] * 2}), ValueError, "same address"),
        (tf_config({"worker": ["127.0.0.1", "127.0.0.1:2"]}), ValueError, "host:port"),
        (tf_config({"master": ["127.0.0.1:1"]}, 0, "master"), ValueError, "Disallowed task type"),
    ],
)
def test_a_bad_cluster_is_refused_before_any_connection(monkeypatch, config, error, words):
    monkeypatch.setenv("TF_CONFIG", config)
    with pytest.raises(error, match=words):
        tf.distribute.experimental.MultiWorkerMirroredStrategy()


def test_a_port_in_use_and_an_absent_chief_are_errors(monkeypatch):
    tf2 = tf.compat.v2
    options = tf2.distribute.experimental.CommunicationOptions(timeout_seconds=0.2)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        cluster = {"worker": [f"127.0.0.1:{taken.getsockname()[1]}", *free_addresses(1)]}
        monkeypatch.setenv("TF_CONFIG", tf_config(cluster))
        with pytest.raises(tf.errors.UnknownError, match="cannot listen on 127"):
            tf2.distribute.MultiWorkerMirroredStrategy(communication_options=options)
    monkeypatch.setenv("TF_CONFIG", tf_config(cluster, 1))
    with pytest.raises(tf.errors.DeadlineExceededError, match="chief at 127"):
        tf2.distribute.MultiWorkerMirroredStrategy(communication_options=options)


def test_an_evaluator_follows_the_checkpoints_and_workers_need_a_strategy(monkeypatch, tmp_path):
    def model_fn(features, mode):
        return tf.estimator.EstimatorSpec(mode, None, features, tf.train.get_global_step().assign_add(1))

    def input_fn():
        return tf.data.Dataset.from_tensor_slices([1.0, 3.0])

    def train_and_evaluate(steps, strategy=None):
        config = tf.estimator.RunConfig(train_distribute=strategy, eval_distribute=strategy)
        specs = tf.estimator.TrainSpec(input_fn, steps), tf.estimator.EvalSpec(input_fn, start_delay_secs=0)
        return tf.estimator.train_and_evaluate(tf.estimator.Estimator(model_fn, tmp_path, config), *specs)[0]

    alone = train_and_evaluate(2, tf.distribute.OneDeviceStrategy("/cpu:0"))
    cluster = {"worker": ["127.0.0.1:1", "127.0.0.1:2"]}
    monkeypatch.setenv("TF_CONFIG", tf_config(cluster, 0, "evaluator"))
    assert train_and_evaluate(2) == alone == {"loss": 2.0, "global_step": 2}
    monkeypatch.setenv("TF_CONFIG", tf_config(cluster))
    with pytest.raises(NotImplementedError, match="MultiWorkerMirroredStrategy"):
        train_and_evaluate(3)

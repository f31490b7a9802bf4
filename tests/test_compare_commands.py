"""`tfcompat compare`, the pytest plugin and tf.test's devices, each in a process of its own."""

import json
import tomllib

import pytest
from programs import ROOT, output, python, write

MODEL = """
    import sys
    import numpy as np
    import tensorflow as tf
    x = tf.placeholder(tf.float32, [None, 2])
    hidden = tf.layers.dense(x, 3, tf.tanh, kernel_initializer=tf.constant_initializer([0.1, 0.2, -0.3]))
    if "--unstable" in sys.argv:
        hidden = tf.log(tf.exp(hidden * 1e-6), name="planted") * 1e6
    loss = tf.reduce_sum(hidden)
    train = tf.train.GradientDescentOptimizer(0.1).minimize(loss)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        for step in range(4):
            session.run([loss, train], {x: np.random.rand(5, 2)})
    print("trained", sys.argv[1:], __name__)
    sys.exit("--crash" in sys.argv)
"""
EAGER_MODEL = """
    import tensorflow as tf
    weight = tf.Variable([0.3, 0.7], name="weight")
    @tf.function
    def loss(offset):
        shifted = weight + offset
        return tf.reduce_sum(tf.square(shifted - offset))
    for offset in (1.0, 1e6):
        with tf.GradientTape() as tape:
            value = loss(tf.constant(offset))
        weight.assign_sub(0.1 * tape.gradient(value, weight))
"""
DEVICE_TESTS = """
    import sys
    import jax, pytest
    import tfcompat as tf
    from tfcompat.runtime import placement

    def device_of_an_update(session):
        total = tf.Variable(1.0)
        session.run(total.initializer)
        session.run(tf.train.GradientDescentOptimizer(1.0).minimize(total * total))
        return str(session._store.cell(("", total.op.name)).buffer.device.id)

    def test_runs_there(tf_device):
        with tf.Graph().as_default(), tf.Session() as session:
            assert tf_device == "cpu:" + device_of_an_update(session)
        assert "tensorflow" not in sys.modules

    def test_assertion(assert_agree):
        with tf.Graph().as_default(), tf.Session():
            x = tf.placeholder(tf.float32)
            comparison = assert_agree(x + 1, {x: 0.1})
            assert [name for name, _ in comparison.targets] == ["cpu:float64", "cpu:0", "cpu:1"]
            with pytest.raises(AssertionError, match="First op to diverge"):
                assert_agree(x + 1e6 - 1e6, {x: 0.1}, on="host,host:float64")

    class Test(tf.test.TestCase):
        def test_with_no_gpu(self):
            with self.session(tf.Graph(), use_gpu=True) as session:
                assert device_of_an_update(session) == "0"
            with self.session(tf.Graph(), force_gpu=True) as session:
                self.assertRaises(tf.errors.InvalidArgumentError, device_of_an_update, session)

        def test_with_the_second_cpu_as_a_gpu(self):
            placement.accelerators().append(jax.devices()[1])
            self.addCleanup(placement.accelerators().clear)
            for options, device in [({}, "0"), ({"use_gpu": True}, "1"), ({"force_gpu": True}, "1")]:
                with self.session(tf.Graph(), **options) as session:
                    assert device_of_an_update(session) == device
"""
PLUGIN = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["entry-points"]["pytest11"][
    "tfcompat"
]


@pytest.fixture
def compare(tmp_path):
    write(tmp_path, {"model.py": MODEL, "eager.py": EAGER_MODEL})
    return lambda line: python("-m", "tfcompat", "compare", *line.split(), cwd=tmp_path)


def test_the_stable_model_passes(compare):
    text = output(compare("--on cpu,cpu:float64 --steps 3 model.py --steps 9"))
    assert text.count("trained ['--steps', '9'] __main__") == 1
    assert "dense/kernel" in text and "3 of 4" in text and text.endswith("agree over 4 steps")


def test_the_planted_op_is_named_with_its_line(compare, tmp_path):
    ended = compare("--on cpu,cpu:float64 --json a.json --html a.html model.py --unstable")
    assert ended.returncode == 1 and "Log 'planted'\n  at model.py:8" in ended.stdout, (
        ended.stdout + ended.stderr
    )
    report = json.loads((tmp_path / "a.json").read_text())
    assert not report["ok"] and report["pairs"][0]["first_divergence"]["line"] == 8
    assert "tf.log(tf.exp(hidden" in (tmp_path / "a.html").read_text()


def test_api_2_is_recorded_in_one_process_and_compared_in_another(compare):
    assert "RECORDED: 4 steps" in output(compare("--on host:float64 --record a.zip eager.py"))
    ended = compare("--on host --against a.zip -m eager")
    assert ended.returncode == 1 and "at step 3" in ended.stdout and "eager.py:7" in ended.stdout


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("--on cpu,tpu:99 model.py", 2, "Present: host, cpu:0"),
        ("--on host,cpu --json absent/a.json model.py", 2, "cannot write"),
        ("--on host,host:float64 model.py --crash", 3, "The program failed"),
    ],
)
def test_exit_statuses(compare, line, status, words):
    ended = compare(line)
    assert ended.returncode == status and words in ended.stdout + ended.stderr


def test_the_plugin_loads_nothing():
    code = f"import sys, {PLUGIN}; print(sorted({{'jax', 'numpy', 'tensorflow'}} & set(sys.modules)))"
    code += "; import importlib.util as u; spec = u.find_spec('tensorflow'); print('tfcompat' in str(spec))"
    assert output(python("-c", code)) == "[]\nFalse"


def test_the_fixtures_the_example_and_tf_test_on_two_devices(tmp_path):
    example = (ROOT / "examples" / "compare_devices_test.py").read_text()
    write(tmp_path, {"test_devices.py": DEVICE_TESTS, "test_example.py": example})
    variables = {"JAX_NUM_CPU_DEVICES": "2", "JAX_PLATFORMS": "cpu", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    ended = python("-m", "pytest", "-v", "-p", PLUGIN, cwd=tmp_path, **variables)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    assert "test_runs_there[cpu:1] PASSED" in ended.stdout and "9 passed" in ended.stdout

"""`tfcompat run`, against what plain `python` does with the same program."""

import os

import pytest
from programs import ROOT, output, python, run, write

from tfcompat.cli.guess import guess_api

REPORT = (
    "import sys; print(sys.argv, sys.path, __name__, globals().get('__file__'), __spec__ and __spec__.name)"
)
FILES = {
    "job/report.py": REPORT,
    "job/__main__.py": REPORT,
    "raises.py": "def fail():\n    raise KeyError('x')\nfail()",
    "broken.py": "print 'two'",
}


@pytest.mark.parametrize(
    "program",
    [
        ["job/report.py", "--api", "7", "-h", "two words", "$HOME"],
        ["--", "job/report.py", "--"],
        ["job", "a"],
        ["-m", "job.report", "--no-tuning"],
        ["-mjob", "-c"],
        ["-c", REPORT, "-m"],
        ["-", "a"],
        ["raises.py"],
        ["broken.py"],
        ["absent.py"],
        ["-m", "absent"],
        ["-c", "raise SystemExit(3)"],
        ["-c", "raise SystemExit('why')"],
        ["-c", "raise KeyboardInterrupt"],
    ],
    ids=lambda program: " ".join(program)[:30],
)
def test_behaves_as_python_does(program, tmp_path):
    write(tmp_path, FILES)
    ours, plain = (start(*program, cwd=tmp_path, stdin=REPORT) for start in (run, python))
    assert (ours.returncode, ours.stdout, ours.stderr) == (plain.returncode, plain.stdout, plain.stderr)


def test_children_get_tensorflow_and_main_classes_pickle(tmp_path):
    source = """
        import multiprocessing, subprocess, sys
        import tensorflow as tf

        class Job:
            def __call__(self):
                return tf.__version__

        if __name__ == "__main__":
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                print(pool.apply(Job()), flush=True)
            subprocess.run([sys.executable, "-c", "import tensorflow; print(tensorflow.__name__)"])
    """
    write(tmp_path, {"main.py": source})
    assert output(run("main.py", cwd=tmp_path)).split() == ["1.15.5", "tensorflow"]


def test_another_sitecustomize_still_runs(tmp_path):
    write(tmp_path, {"site/sitecustomize.py": "MARK = 'theirs'"})
    path = os.pathsep.join([str(tmp_path / "site"), str(ROOT)])
    code = "import sitecustomize, tensorflow; print(sitecustomize.MARK)"
    assert output(run("-c", code, PYTHONPATH=path)) == "theirs"


@pytest.mark.parametrize("options", [["-O", "-W", "error", "-m"], ["-W", "error", "-Om"]])
def test_interpreter_options_reach_the_program(options):
    code = "import sys; print(sys.flags.optimize, sys.warnoptions)"
    assert output(python(*options, "tfcompat", "run", "-c", code)) == "1 ['error']"


@pytest.mark.parametrize(
    ("options", "variables", "expected"),
    [([], {}, "4 None"), ([], {"OPENBLAS_THREAD_TIMEOUT": "9"}, "9 None"), (["--no-tuning"], {}, "None 0")],
)
def test_tuning(options, variables, expected):
    code = "import os; print(*map(os.getenv, ['OPENBLAS_THREAD_TIMEOUT', 'TFCOMPAT_TUNE_ALLOCATOR']))"
    assert output(run(*options, "-c", code, **variables)) == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give a script"),
        (["-m"], "give a script"),
        (["--api", "3", "x.py"], "invalid choice"),
        (["--fast", "x.py"], "--fast"),
    ],
)
def test_refusals(arguments, message):
    ended = run(*arguments)
    assert (ended.returncode, ended.stdout) == (2, "")
    assert message in ended.stderr


def test_api_option_overrides_the_guess():
    code = "import tensorflow as tf; print(tf.__version__, tf.executing_eagerly(), tf.GradientTape.__name__)"
    assert output(run("-c", code)) == "2.22.0 True GradientTape"
    assert output(run("--api", "1", "-c", code)) == "1.15.5 False GradientTape"


@pytest.mark.parametrize(
    ("source", "api"),
    [
        ("print('tf.GradientTape')", 1),
        ("import tensorflow as tf; tf.placeholder; tf.keras.layers.Dense", 1),
        ("import tensorflow as tf; tf.enable_eager_execution(); tf.GradientTape", 1),
        ("import tensorflow.compat.v1 as tf; tf.function", 1),
        ("import tensorflow as flow; flow.function  # not tf.Session", 2),
        ("from tensorflow.keras import layers; layers.Dense", 2),
        ("import tensorflow as tf, nets.old; tf.keras", 1),
        ("from nets import new", 2),
        ("import tensorflow as tf; tf.compat.v1.logging.set_verbosity(0); tf.keras.Input", 2),
    ],
)
def test_guess(source, api, tmp_path, monkeypatch):
    files = {
        "main.py": source,
        "nets/old.py": "from . import deep",
        "nets/deep.py": "from . import old; from tensorflow import Session",
        "nets/new.py": "import tensorflow; tensorflow.random.set_seed(0)",
    }
    write(tmp_path, files)
    monkeypatch.chdir(tmp_path)
    assert [guess_api(program) for program in (["main.py"], ["-m", "main"], ["-c", source])] == [api] * 3


def test_repairs(tmp_path):
    code = """
        import base64, collections, fractions, imp, inspect, pipes, threading, time, unittest
        import numpy as np
        from scipy.misc import logsumexp
        from scipy.sparse.linalg.eigen.arpack import eigsh

        assert (np.float, np.int, np.object, np.Inf, np.NINF) == (float, int, object, np.inf, -np.inf)
        assert np.product([2, 3]) == np.asscalar(np.array([6])) == np.math.factorial(3)
        assert np.asfarray([1], int).dtype == np.float64 and np.cast["int8"](2.5) == 2
        assert np.array([[1], [2, 3]]).shape == (2,) and np.asarray([[1], []]).dtype == object
        unittest.TestCase().assertRaises(ValueError, np.array, [[1], [2, 3]], float)
        assert np.in1d([[1, 2]], [2]).tolist() == [False, True]
        assert np.fromstring(b"ab", np.uint8).tolist() == np.fromstring("97 98", sep=" ").tolist()
        assert np.fromstring(b"ab", np.uint8).flags.writeable
        assert np.reshape([1, 2], newshape=(2, 1)).shape == np.reshape(a=[1, 2], newshape=(-1, 1)).shape
        assert np.reshape([[1, 2], [3, 4]], -1, order="F").tolist() == [1, 3, 2, 4]
        assert isinstance([], collections.Iterable) and time.clock() > 0
        assert inspect.getargspec(lambda a, b=1, **c: 0) == (["a", "b"], None, "c", (1,))
        assert fractions.gcd(4, -6) == -2 and base64.decodestring(base64.encodestring(b"x")) == b"x"
        assert threading.main_thread().isAlive() and pipes.quote("a b") == "'a b'"
        assert imp.load_source("settings", "settings.cfg").RATE == 3
        unittest.TestCase().assertEquals(logsumexp([0.0]), 0)
        print(eigsh(np.diag([1.0, 2.0, 5.0]), 1)[0].round(6))
    """
    write(tmp_path, {"settings.cfg": "RATE = 3"})
    assert output(run("-c", code, cwd=tmp_path)) == "[5.]"


def test_repairs_can_be_turned_off_and_load_nothing_early():
    code = "import collections, sys; print(hasattr(collections, 'Iterable'), 'numpy' in sys.modules)"
    assert output(run("-c", code)) == "True False"
    assert output(run("--no-repairs", "-c", code)) == "False False"


def test_scipy_image_functions(tmp_path):
    code = """
        import numpy as np, scipy.misc

        scipy.misc.imsave("a.png", np.array([[-1.0, 0.0], [0.5, 1.0]]))
        image = scipy.misc.imread("a.png")
        print(image.tolist(), scipy.misc.imread("a.png", mode="RGB").shape)
        print([scipy.misc.imresize(image, size).shape for size in (200, 1.5, (3, 5))])
    """
    assert output(run("-c", code, cwd=tmp_path)).splitlines() == [
        "[[0, 128], [191, 255]] (2, 2, 3)",
        "[(4, 4), (3, 3), (3, 5)]",
    ]

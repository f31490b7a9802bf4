"""The import finder and the lazy public modules."""

import copy
import importlib
import importlib.metadata
import importlib.util
import pickle
from unittest import mock

import pytest
import tensorflow as tf
from programs import output, python, write

import tfcompat
from tfcompat.namespaces import modules


def test_every_way_in_gives_the_same_objects():
    import tensorflow.compat.v1 as v1
    import tensorflow.compat.v1.logging as by_compat
    import tfcompat.logging as by_own_name
    from tensorflow.compat import v1 as from_compat
    from tensorflow.compat.v1.logging import info
    from tensorflow.python.platform import tf_logging
    from tfcompat.python.platform import tf_logging as own_private

    assert tf is v1 is from_compat is tf.compat.v1.compat.v1 is tfcompat.compat.v1
    assert tf.logging is by_compat is by_own_name is tfcompat.logging
    assert tf_logging is own_private
    assert info is tf_logging.info
    assert tf.logging.__name__ == tf.logging.__spec__.name == "tensorflow.logging"


def test_version():
    assert tf.__version__ == tfcompat.__version__ == importlib.metadata.version("tensorflow") == "1.15.5"


def test_listing_and_star_imports():
    names = {}
    exec("from tensorflow.version import *", names)
    assert set(names) - {"__builtins__"} == set(tf.version.__all__)
    assert "VERSION" in names and "VERSION" in dir(tf.version)
    assert {"install", "logging"} <= set(dir(tfcompat))
    assert "logging" not in dir(tf.logging), "a module's imports are not its exports"
    names = {}
    exec("from tfcompat import *", names)
    assert names["logging"] is tf.logging


def test_pickling():
    for value in (tf.logging, tf.logging.info):
        assert pickle.loads(pickle.dumps(value)) is copy.deepcopy(value) is value
    assert pickle.loads(b"ctensorflow.python.platform.tf_logging\ninfo\n.") is tf.logging.info


@pytest.mark.parametrize("module", [tf, tfcompat])
def test_patching(module):
    vars(module).pop("VERSION", None)
    with mock.patch.object(module, "VERSION", "0"), mock.patch.object(module, "extra", 1, create=True):
        assert (module.VERSION, module.extra) == ("0", 1)
    assert module.VERSION == "1.15.5" and not hasattr(module, "extra")


@pytest.mark.parametrize(
    ("line", "error", "start"),
    [
        ("tf.logging.absent", AttributeError, "module 'tensorflow.logging' has no attribute 'absent'"),
        (
            "import tensorflow.logging.absent",
            ModuleNotFoundError,
            "No module named 'tensorflow.logging.absent'",
        ),
        ("import tfcompat.logging.absent", ModuleNotFoundError, "No module named 'tfcompat.logging.absent'"),
        ("from tensorflow.logging import absent", ImportError, "cannot import name 'absent' from"),
    ],
)
def test_a_missing_name_is_reported_with_the_users_line(line, error, start, tmp_path):
    file = tmp_path / "model.py"
    file.write_text(f"import tensorflow as tf\n{line}\n")
    with pytest.raises(error) as raised:
        exec(compile(file.read_text(), file, "exec"), {})
    assert str(raised.value).startswith(start)
    assert str(raised.value).endswith(f"tfcompat lacks tf.logging.absent\n  used at {file}:2\n    {line}")


def test_probing_for_a_missing_module_raises_nothing():
    assert importlib.util.find_spec("tensorflow.absent") is None
    assert importlib.util.find_spec("tensorflow.logging") is not None
    assert __import__("tensorflow.logging", fromlist=["absent"]) is tf.logging


def test_public_names():
    assert modules.public_names(tf.logging.warn) == ["logging.warn", "logging.warning"]
    assert modules.public_name(tf.get_logger) == "get_logger"
    assert modules.public_name(print) is None


def test_importing_is_light_and_leaves_tensorflow_alone(tmp_path):
    write(tmp_path, {"tensorflow.py": "raise SystemExit('imported')"})
    code = """
        import sys, tfcompat
        print({"jax", "numpy"} & set(sys.modules))
        try:
            from tfcompat.logging import absent
        except ImportError:
            print({"jax", "tensorflow"} & set(sys.modules))
    """
    assert output(python("-c", code, cwd=tmp_path)).split() == ["set()", "set()"]


def test_install_refuses_a_process_with_another_tensorflow(tmp_path):
    write(tmp_path, {"tensorflow.py": ""})
    ended = python("-c", "import tensorflow, tfcompat; tfcompat.install()", cwd=tmp_path)
    assert "RuntimeError: tensorflow is already imported" in ended.stderr


@pytest.mark.parametrize(("api", "error"), [(2, RuntimeError), (3, ValueError), ("1", ValueError)])
def test_install_refuses_other_apis(api, error):
    with pytest.raises(error, match="api"):
        tfcompat.install(api=api)


def test_each_kind_of_table_line():
    code = """
        import sys, types, pytest, tfcompat as tf
        from tfcompat.namespaces.table import alias, computed, export

        ours = sys.modules["tfcompat.sample"] = types.ModuleType("tfcompat.sample")
        ours.a, ours.b = 1, 2
        ours.members = lambda path: None if "no" in path else {"path": path}
        export("sample", "a c=b clash=a broken", to="x.y")
        export("sample", "clash=b", to="x.y")
        export("sample", "b", to="x.y", api=2)
        alias("x.z", "x.y")
        computed("x.gen_*_ops", "sample:members")

        from tfcompat.x.gen_a_ops import path
        from tfcompat.x.z import a, c
        print(a, c, path, tf.x.z is tf.x.y, hasattr(tf.x.y, "b"), hasattr(tf.x, "gen_no_ops"))
        pytest.raises(ImportError, getattr, tf.x.y, "clash").match("exported twice")
        pytest.raises(ImportError, getattr, tf.x.y, "broken").match("failed to load")
    """
    assert output(python("-c", code)) == "1 2 x.gen_a_ops True False False"

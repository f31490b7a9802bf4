"""`tf.keras` with Keras 3 and without any Keras. The numbers are checked in cases/keras3.py."""

import importlib.metadata

import pytest
from programs import ROOT, output, python, run, write

try:
    KERAS = importlib.metadata.version("keras")[0]
except importlib.metadata.PackageNotFoundError:
    KERAS = None
needs_keras3 = pytest.mark.skipif(KERAS != "3", reason="needs the extra keras3")


@pytest.mark.skipif(KERAS is not None, reason="Keras is installed")
def test_without_keras_every_way_in_gives_the_install_command():
    code = """
        import tensorflow as tf
        exec("from tensorflow import *", {})
        assert not hasattr(tf, "keras")
        imports = ["from tensorflow import keras", "import tensorflow.keras.layers"]
        for line in ["tf.keras", "tf.optimizers", *imports]:
            try:
                exec(line)
            except (AttributeError, ImportError) as error:
                print(type(error).__name__, "pip install 'tfcompat[keras3]'" in str(error))
    """
    assert output(run("--api", "2", "-c", code)).splitlines() == [
        "AttributeError True",
        "AttributeError True",
        "ImportError True",
        "ModuleNotFoundError True",
    ]


@needs_keras3
def test_every_way_in_gives_the_installed_keras():
    code = """
        import pickle
        import tfcompat.v2 as tf
        dense = tf.keras.layers.Dense
        import keras, tensorflow, tensorflow.keras.backend as K
        from tensorflow.keras.layers import Dense
        from tensorflow.optimizers.schedules import CosineDecay
        from tfcompat.v2.keras import Model
        assert dense is Dense is keras.layers.Dense and Model is keras.Model
        assert tensorflow.keras is tf.keras and K is tf.keras.backend
        assert CosineDecay is keras.optimizers.schedules.CosineDecay
        assert (tf.losses.Huber, tf.metrics.AUC) == (keras.losses.Huber, keras.metrics.AUC)
        assert tf.initializers.HeNormal is keras.initializers.HeNormal
        assert tf.compat.v1.losses.huber_loss.__module__.startswith(("tfcompat", "tensorflow"))
        for kind in (tf.Tensor, tf.SparseTensor, tf.data.Dataset):
            assert pickle.loads(pickle.dumps(kind)) is kind
        print(tensorflow.__version__)
    """
    assert output(python("-c", code)) == "2.22.0"


@needs_keras3
def test_another_tensorflow_in_the_way_is_named(tmp_path):
    write(tmp_path, {"tensorflow.py": ""})
    ended = python("-c", "import tensorflow, tfcompat.v2 as tf; tf.keras", cwd=tmp_path)
    assert "tf.keras needs `import tensorflow` to give tfcompat, but tensorflow is already" in ended.stderr


@needs_keras3
def test_api_1_is_refused():
    ended = run("--api", "1", "-c", "import tensorflow as tf; tf.keras")
    assert "Keras 3 is installed, and it needs TensorFlow 2" in ended.stderr


@needs_keras3
def test_a_step_of_fit_is_one_compiled_call():
    code = """
        import numpy as np, tensorflow as tf
        from tensorflow.keras import layers
        from tfcompat.runtime.executables import Executable

        calls, start = [], Executable.start

        def counted(self, *arguments):
            calls[-1].append(len(self.writes))
            return start(self, *arguments)

        def steady_steps(inputs, *hidden):
            model = tf.keras.Sequential([*hidden, layers.Dense(2, "softmax")])
            model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
            watch = tf.keras.callbacks.LambdaCallback(on_train_batch_begin=lambda *_, **__: calls.append([]))
            calls.append([])
            model.fit(inputs, np.arange(8) % 2, batch_size=4, epochs=2, verbose=0, callbacks=[watch])
            # The one call writes each weight and its two moments, so no update is left to the host.
            least = 3 * len(model.trainable_weights)
            return [[written > least for written in step] for step in calls[-2:]]

        Executable.start = counted
        print(steady_steps(np.ones((8, 4, 4, 1)), layers.Conv2D(2, 2), layers.BatchNormalization(),
                           layers.MaxPooling2D(), layers.Flatten(), layers.Dropout(0.5)))
        print(steady_steps(np.ones((8, 3)), layers.Embedding(4, 2, mask_zero=True), layers.LSTM(2)))
    """
    assert output(run("--api", "2", "-c", code)).splitlines() == ["[[True], [True]]"] * 2


@needs_keras3
def test_the_example_learns():
    assert float(output(run(ROOT / "examples" / "keras_model.py")).split()[-1]) > 0.95

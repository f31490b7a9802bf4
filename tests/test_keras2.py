"""`tf.keras` with Keras 2. The numbers are checked in cases/keras2*.py."""

import importlib.metadata

import pytest
from programs import output, python, run

try:
    KERAS = importlib.metadata.version("keras")[0]
except importlib.metadata.PackageNotFoundError:
    KERAS = None
pytestmark = pytest.mark.skipif(KERAS != "2", reason="needs the extra keras2")


def test_a_step_of_fit_is_one_compiled_call():
    code = """
        import numpy as np, tensorflow as tf
        from tensorflow.keras import layers
        from tfcompat.runtime.executables import Executable

        calls, start = [[]], Executable.start

        def counted(self, *arguments):
            calls[-1].append(len(self.writes))
            return start(self, *arguments)

        Executable.start = counted
        model = tf.keras.Sequential([
            layers.Embedding(4, 2, mask_zero=True, input_length=3), layers.LSTM(2),
            layers.BatchNormalization(), layers.Dropout(0.5), layers.Dense(2, "softmax"),
        ])
        model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
        watch = tf.keras.callbacks.LambdaCallback(on_batch_begin=lambda *_, **__: calls.append([]))
        model.fit(np.ones((8, 3)), np.arange(8) % 2, batch_size=2, verbose=0, callbacks=[watch])
        # The one call writes each weight and its two moments, so no update is left to the host.
        print([[written > 3 * len(model.trainable_weights) for written in step] for step in calls[-2:]])
    """
    assert output(run("--api", "2", "-c", code)) == "[[True], [True]]"


def test_keras_is_repaired_without_the_runner_and_keeps_its_stand_ins_to_itself():
    code = """
        import tfcompat
        tfcompat.install(api=2)
        import keras, numpy, pytest, tensorflow as tf
        from keras.src.utils import tf_utils
        from tensorflow.python.util.tf_export import get_symbol_from_name

        assert tf.keras.layers.Dense is keras.layers.Dense
        stopper = keras.callbacks.EarlyStopping("loss")
        stopper.on_train_begin()
        assert stopper.best == numpy.inf
        keras.utils.set_random_seed(1)
        assert 1 <= tf_utils.get_random_seed() <= 10**9

        assert not hasattr(tf.distribute.experimental, "coordinator")
        with pytest.raises(NotImplementedError, match="ClusterCoordinator"):
            exec("tf.distribute.experimental.coordinator.ClusterCoordinator()", vars(tf_utils))

        # A model's file names its ops, and reaches nothing else through them.
        assert get_symbol_from_name("math.abs") is tf.abs
        assert get_symbol_from_name("abs.__globals__") is get_symbol_from_name("no.such.op") is None
        print("checked")
    """
    assert output(python("-c", code)) == "checked"


def test_private_paths_reach_the_same_classes():
    code = """
        import tensorflow as tf
        from tensorflow.python.keras import backend
        from tensorflow.python.keras.engine.training import Model
        from tensorflow.python.keras.layers import *
        from tensorflow.python.keras.layers import core
        from tensorflow.python.keras.utils.np_utils import to_categorical

        print(Dense is core.Dense is tf.keras.layers.Dense, Model is tf.keras.Model, hasattr(core, "Absent"))
        print(backend is tf.keras.backend, to_categorical([1]))
    """
    assert output(run("--api", "1", "-c", code)) == "True True False\nTrue [[0. 1.]]"

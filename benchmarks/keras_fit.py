"""Prints the milliseconds that one step of `model.fit` takes, for a few models.

python benchmarks/keras_fit.py [MODEL...]                  with TensorFlow
tfcompat run --api 2 benchmarks/keras_fit.py [MODEL...]    with tfcompat
"""

import statistics
import sys
import time

import numpy as np
import tensorflow as tf
from tensorflow.keras import layers

BATCH, STEPS, EPOCHS, CLASSES = 64, 50, 5, 10
MODELS = {
    "mlp": ((784,), lambda: [layers.Dense(256, "relu"), layers.Dropout(0.2), layers.Dense(128, "relu")]),
    "convnet": (
        (28, 28, 1),
        lambda: [
            layers.Conv2D(16, 3, activation="relu"),
            layers.MaxPooling2D(),
            layers.Conv2D(32, 3, activation="relu"),
            layers.BatchNormalization(),
            layers.MaxPooling2D(),
            layers.Flatten(),
        ],
    ),
    "lstm": ((28, 28), lambda: [layers.LSTM(64)]),
}


def epoch_seconds(shape, make_layers):
    tf.keras.utils.set_random_seed(0)
    model = tf.keras.Sequential([tf.keras.Input(shape), *make_layers(), layers.Dense(CLASSES, "softmax")])
    model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    inputs = np.random.uniform(size=(BATCH * STEPS, *shape)).astype(np.float32)
    labels = np.random.randint(CLASSES, size=BATCH * STEPS)
    times = [time.perf_counter()]
    clock = tf.keras.callbacks.LambdaCallback(
        on_epoch_end=lambda epoch, logs: times.append(time.perf_counter())
    )
    model.fit(inputs, labels, batch_size=BATCH, epochs=1 + EPOCHS, verbose=0, callbacks=[clock])
    return np.diff(times)


for name in sys.argv[1:] or MODELS:
    first, *rest = epoch_seconds(*MODELS[name])
    print(f"{name}: {1000 * statistics.median(rest) / STEPS:.3f} ms per step; first epoch {first:.2f} s")

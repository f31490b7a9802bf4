"""Trains a small convolutional network with tf.keras to tell horizontal bars from vertical ones.

pip install 'tfcompat[keras3]'
tfcompat run examples/keras_model.py
"""

import os
import tempfile

import numpy as np
import tensorflow as tf
from tensorflow.keras import layers


def make_images(count, seed):
    random = np.random.RandomState(seed)
    images = random.normal(0, 0.3, (count, 12, 12, 1)).astype(np.float32)
    labels = random.randint(2, size=count)
    for image, label, place in zip(images, labels, random.randint(12, size=count)):
        image.swapaxes(0, label)[place] += 1
    return images, labels


tf.keras.utils.set_random_seed(0)
model = tf.keras.Sequential(
    [
        tf.keras.Input((12, 12, 1)),
        layers.Conv2D(8, 3, padding="same", activation="relu"),
        layers.MaxPooling2D(),
        layers.Flatten(),
        layers.Dropout(0.2),
        layers.Dense(2),
    ]
)
model.compile(
    optimizer=tf.keras.optimizers.Adam(0.01),
    loss=tf.keras.losses.SparseCategoricalCrossentropy(from_logits=True),
    metrics=["accuracy"],
)
model.fit(*make_images(1024, seed=0), batch_size=32, epochs=4, verbose=2)

with tempfile.TemporaryDirectory() as folder:
    path = os.path.join(folder, "bars.keras")
    model.save(path)
    model = tf.keras.models.load_model(path)

_, accuracy = model.evaluate(*make_images(256, seed=1), verbose=0)
print("test accuracy %.3f" % accuracy)

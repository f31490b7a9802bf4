"""Keras 2 under a strategy of two replicas."""

import numpy as np
import tensorflow as tf

REFERENCE = "tf215"

tf.config.set_logical_device_configuration(
    tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * 2
)


def case_keras_fits_evaluates_predicts_and_saves():
    keras, random = tf.keras, np.random.RandomState(0)
    x, y = random.rand(7, 4).astype(np.float32), random.randint(0, 3, 7)
    with tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"]).scope():
        layers = [keras.Input([4]), keras.layers.BatchNormalization(momentum=0.5), keras.layers.Dense(3)]
        model = keras.Sequential(layers)
        loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
        model.compile(keras.optimizers.SGD(0.1, 0.9), loss, ["accuracy"])
    model.set_weights([random.rand(*w.shape).astype(np.float32) for w in model.get_weights()])
    history = model.fit(x, y, 4, 2, verbose=0, shuffle=False).history
    model.save("model.keras")
    results = model.evaluate(x, y, 4, verbose=0), model.predict(x, 4, verbose=0)
    return history, results, keras.models.load_model("model.keras").get_weights()

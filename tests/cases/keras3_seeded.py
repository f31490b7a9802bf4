"""With a seed, Keras 3 draws the weights, masks and batches that it draws on TensorFlow."""

import numpy as np
import tensorflow as tf

REFERENCE = "tf2"
IDS = np.random.RandomState(0).randint(0, 5, (8, 2))


def fitted(optimizer, **options):
    tf.keras.backend.clear_session()
    tf.keras.utils.set_random_seed(1)
    layers = tf.keras.layers
    model = tf.keras.Sequential(
        [tf.keras.Input((2,)), layers.Embedding(5, 2), layers.Flatten(), layers.Dropout(0.3), layers.Dense(1)]
    )
    model.compile(optimizer, "mse", **options)
    return model, model.fit(IDS, IDS[:, 0] % 2, batch_size=2, epochs=2, verbose=0).history["loss"]


def case_shuffled_fit_with_averages_and_several_steps_in_a_call():
    optimizer = tf.keras.optimizers.SGD(0.1, use_ema=True, ema_overwrite_frequency=2)
    model, losses = fitted(optimizer, steps_per_execution=3)
    return losses, model.get_weights()


def case_checkpoint_has_the_keys_of_tensorflow():
    model, _ = fitted("adam")
    path = tf.train.Checkpoint(model=model).save("run/ckpt")
    return {key: tf.train.load_variable(path, key) for key, _ in tf.train.list_variables(path)[1:]}


def case_image_layers():
    tf.keras.utils.set_random_seed(2)
    layers = tf.keras.layers
    model = tf.keras.Sequential([layers.RandomRotation(0.2), layers.Conv2D(2, 2), layers.MaxPooling2D()])
    return model(np.random.uniform(size=(2, 5, 5, 1)).astype(np.float32), training=True).numpy()

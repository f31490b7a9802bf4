"""tf.keras in a TensorFlow 1.15 program: the names that checkpoints hold, and `fit` in a session."""

import numpy as np
import tensorflow as tf

REFERENCE = "tf1"


def data(*shape, seed=0):
    return np.random.RandomState(seed).uniform(-1, 1, shape).astype(np.float32)


def regressor(*layers):
    model = tf.keras.Sequential(
        [tf.keras.layers.Dense(4, input_shape=(3,)), *layers, tf.keras.layers.Dense(1)]
    )
    model.set_weights([0.6 + 0.5 * data(*w.shape, seed=i) for i, w in enumerate(model.get_weights())])
    return model


def case_recurrent_layers_name_their_variables():
    layers, x = tf.keras.layers, tf.placeholder(tf.float32, [None, 2, 3])
    for layer in (
        layers.GRU(2),
        layers.SimpleRNN(2),
        layers.Bidirectional(layers.LSTM(2)),
        layers.RNN([layers.LSTMCell(2), layers.GRUCell(2)]),
        layers.TimeDistributed(layers.Dense(1)),
    ):
        layer(x)
    return {v.name: v.shape.as_list() for v in tf.global_variables()}


def case_fit_with_batch_normalization_then_reload():
    model = regressor(tf.keras.layers.BatchNormalization(momentum=0.5))
    model.compile(tf.keras.optimizers.SGD(0.1), "mse")
    history = model.fit(data(8, 3), data(8, 1), 4, 2, verbose=0, shuffle=False).history
    model.save("model.h5")
    return [float(x) for x in history["loss"]], tf.keras.models.load_model("model.h5").predict(data(2, 3))


def case_fit_a_dataset_with_a_v1_optimizer_then_restore():
    model = regressor()
    model.compile(tf.train.AdamOptimizer(0.1), "mse")
    batches = tf.data.Dataset.from_tensor_slices((data(8, 3), data(8, 1))).batch(4).repeat()
    model.fit(batches, steps_per_epoch=3, verbose=0)
    model.save_weights("weights/ckpt")
    other = regressor()
    other.load_weights("weights/ckpt").expect_partial()
    return other.predict(data(2, 3))


def case_model_with_a_raw_op_between_its_layers():
    x = tf.keras.Input((3,))
    model = tf.keras.Model(x, tf.keras.layers.Dense(1, kernel_initializer="ones")(tf.abs(x) * 2.0))
    return model.predict(data(2, 3)), tf.Session().run(tf.shape(model(tf.ones([5, 3]))))

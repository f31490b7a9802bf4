"""More of Keras 2: ops on symbolic tensors, saved files, layers, and the ways to feed and drive `fit`."""

import casekit
import numpy as np
import tensorflow as tf

REFERENCE = "tf215"
LABELS = np.int64([0, 2, 1, 1, 0, 2, 2, 0])


def data(*shape, seed=0):
    return np.random.RandomState(seed).uniform(-1, 1, shape).astype(np.float32)


def fixed(model):
    for seed, weight in enumerate(model.trainable_weights):
        weight.assign(0.5 * data(*weight.shape, seed=seed + 10))
    return model


def classifier(optimizer="sgd", metrics=("accuracy",), **options):
    tf.keras.backend.clear_session()
    layers = tf.keras.layers
    model = tf.keras.Sequential([layers.Dense(4, "tanh", input_shape=(3,)), layers.Dense(3, "softmax")])
    model.compile(optimizer, "sparse_categorical_crossentropy", metrics=list(metrics), **options)
    return fixed(model)


def fit(model, x=data(8, 3), y=LABELS, **options):
    history = model.fit(x, y, batch_size=4, shuffle=False, verbose=0, **options).history
    return {name: [float(value) for value in values] for name, values in history.items()}


def case_ops_on_symbolic_tensors_become_named_layers_that_reload():
    tf.keras.backend.clear_session()
    x = tf.keras.Input((3,))
    y = (1.0 - x) * 2.0 + x**2 / 3.0 - (-x)
    y = tf.concat([y[:, :2], tf.nn.softmax(x), tf.reduce_sum(x, axis=1, keepdims=True)], axis=1)
    y = tf.reshape(y, [tf.shape(y)[0], 2, 3])
    y = tf.where(y > 0.2, tf.matmul(y, tf.ones([3, 3])), tf.keras.backend.square(y))
    model, same = tf.keras.Model(x, y), tf.keras.Model(x, x == data(2, 3)[0, 1])
    model.save("model.h5")
    results = [m(data(2, 3)) for m in (model, tf.keras.models.load_model("model.h5"))]
    return (
        [layer.name for layer in model.layers],
        [each.numpy() for each in results],
        same(data(2, 3)).numpy(),
    )


def case_keras_archive_resumes_with_its_optimizer():
    model = classifier("adam")
    fit(model)
    model.save("model.keras")
    return fit(model), fit(tf.keras.models.load_model("model.keras"))


def case_checkpoint_weights_resume_with_either_kind_of_optimizer():
    results = []
    for make in (tf.keras.optimizers.Adam, tf.keras.optimizers.legacy.Adam):
        model = classifier(make(0.1))
        fit(model)
        model.save_weights("weights/ckpt")
        other = classifier(make(0.1))
        other.load_weights("weights/ckpt").expect_partial()
        keys = sorted(key for key, _ in tf.train.list_variables("weights/ckpt"))
        results.append((keys, fit(model), fit(other)))
    return results


def case_subclassed_model_restores_before_it_is_built():
    class Net(tf.keras.Model):
        def __init__(self):
            super().__init__()
            self.blocks = [
                tf.keras.layers.Dense(2),
                {"out": tf.keras.layers.Dense(1), "in": tf.keras.layers.Dense(4)},
            ]
            self.pair = tf.keras.layers.Dense(3), tf.keras.layers.BatchNormalization()

        def call(self, x):
            if tf.reduce_sum(x) > 0:
                x = -x
            x = self.blocks[1]["in"](self.pair[1](self.pair[0](x)))
            return self.blocks[1]["out"](self.blocks[0](x))

    first, second = Net(), Net()
    first(data(1, 3))
    path = tf.train.Checkpoint(model=fixed(first)).save("ckpt")
    tf.train.Checkpoint(model=second).restore(path)
    return (
        second.predict(data(4, 3), batch_size=1, verbose=0),
        sorted(first.get_weight_paths()),
        first.get_weights(),
    )


def case_several_steps_in_each_execution():
    return fit(classifier(steps_per_execution=2), epochs=2)


def case_fit_eagerly():
    return fit(classifier(run_eagerly=True), sample_weight=data(8) + 1)


def case_fit_from_a_dataset_and_a_generator():
    model, batches = classifier(), tf.data.Dataset.from_tensor_slices((data(8, 3), LABELS)).batch(4)
    generator = ((data(4, 3, seed=i), LABELS[:4]) for i in range(9))
    first = model.fit(batches, validation_data=batches, verbose=0).history
    return first, model.fit(generator, steps_per_epoch=2, verbose=0).history


def case_binary_metrics():
    metrics, truth, guess = tf.keras.metrics, LABELS % 2, (data(8) + 1) / 2
    kinds = (
        metrics.AUC,
        metrics.Precision,
        metrics.Recall,
        metrics.BinaryAccuracy,
        metrics.RootMeanSquaredError,
    )
    return [kind()(truth, guess).numpy() for kind in kinds]


def case_optimizers():
    optimizers, results = tf.keras.optimizers, []
    schedule = optimizers.schedules.ExponentialDecay(0.1, 2, 0.5)
    for kind in "SGD RMSprop Adagrad Adadelta Adamax Nadam AdamW Ftrl".split():
        optimizer, table = getattr(optimizers, kind)(schedule, clipvalue=1.0), tf.Variable(data(3, 2))
        for _ in range(2):
            optimizer.minimize(lambda: tf.reduce_sum(tf.gather(table, [0, 2, 0]) ** 2), [table])
        results.append(table.numpy())
    return results


@casekit.tolerance(1e-4)
def case_layers():
    layers, images, steps, results = tf.keras.layers, data(2, 4, 4, 2), data(2, 4, 3), {}
    for layer, inputs in [
        (layers.Conv1D(2, 2, padding="causal", dilation_rate=2), [steps]),
        (layers.Conv2DTranspose(1, 2, 2), [images]),
        (layers.SeparableConv2D(1, 3), [images]),
        (layers.DepthwiseConv2D(3), [images]),
        (layers.AveragePooling2D(), [images]),
        (layers.GlobalMaxPooling1D(), [steps]),
        (layers.UpSampling2D(interpolation="bilinear"), [images[:1, :2, :2]]),
        (layers.ZeroPadding1D(), [steps]),
        (layers.LayerNormalization(), [steps]),
        (layers.MultiHeadAttention(2, 2), [steps, steps]),
        (layers.SimpleRNN(2, go_backwards=True), [steps]),
        (layers.TimeDistributed(layers.Dense(1)), [steps]),
        (layers.PReLU(), [steps]),
        (layers.LeakyReLU(), [steps]),
        (layers.Activation("gelu"), [steps]),
        (layers.Lambda(lambda x: x[:, 0]), [steps]),
        (layers.Rescaling(2.0, 1.0), [steps]),
    ]:
        symbols = [tf.keras.Input(x.shape[1:]) for x in inputs]
        model = fixed(tf.keras.Model(symbols, layer(*symbols)))
        results[type(layer).__name__] = list(model.output_shape), model(inputs).numpy()
    return results


def case_normalization_adapts():
    layer = tf.keras.layers.Normalization()
    layer.adapt(data(8, 3), batch_size=4)
    return layer(data(2, 3)).numpy()


def case_seeded_weights_dropout_and_shuffling():
    tf.keras.utils.set_random_seed(3)
    layers = tf.keras.layers
    model = tf.keras.Sequential([layers.Dense(4, input_shape=(3,)), layers.Dropout(0.5), layers.Dense(1)])
    model.compile("sgd", "mse")
    weights = model.get_weights()
    return weights, model.fit(data(8, 3), data(8, 1), batch_size=4, verbose=0).history


@casekit.tolerance(1e-2)
def case_mixed_precision_scales_the_loss():
    tf.keras.mixed_precision.set_global_policy("mixed_float16")
    try:
        model = classifier()
        return fit(model), model(data(1, 3)).dtype.name, model.weights[0].dtype.name
    finally:
        tf.keras.mixed_precision.set_global_policy("float32")


def case_own_train_step_and_symbolic_loss():
    class Halving(tf.keras.Model):
        def train_step(self, batch):
            return {name: value / 2 for name, value in super().train_step(batch).items()}

    x = tf.keras.Input((3,))
    y = tf.keras.layers.Dense(3, activity_regularizer="l1", kernel_constraint="unit_norm")(x)
    model = fixed(Halving(x, y))
    model.add_loss(tf.reduce_mean(tf.square(x - y)))
    model.compile(tf.keras.optimizers.SGD(0.1))
    return fit(model, y=None, epochs=2)


def case_tensorboard_callback_writes_each_epoch():
    import glob

    fit(classifier(), epochs=2, callbacks=[tf.keras.callbacks.TensorBoard("logs", histogram_freq=1)])
    events = [
        e for path in glob.glob("logs/train/events*") for e in tf.compat.v1.train.summary_iterator(path)
    ]
    return sorted((v.tag, e.step) for e in events for v in e.summary.value)


def case_saved_model_revives_a_subclass_without_its_code():
    class Scale(tf.keras.layers.Layer):
        def build(self, shape):
            self.factor = self.add_weight("factor", shape[-1:], regularizer="l2")

        def call(self, x, training=False):
            return x * self.factor * (2.0 if training else 1.0)

    class Net(tf.keras.Model):
        def __init__(self):
            super().__init__()
            self.stack = [tf.keras.layers.Dense(3), tf.keras.layers.BatchNormalization(), Scale()]

        def call(self, x, training=False):
            for layer in self.stack:
                x = layer(x, training=training)
            return x

    model = Net()
    model(data(1, 3))
    fixed(model).compile("sgd", "mse")
    fit(model, y=data(8, 3, seed=1))
    model.save("export")
    loaded = tf.keras.models.load_model("export")
    return loaded(data(2, 3)).numpy(), fit(loaded, y=data(8, 3, seed=1)), loaded.get_weights()

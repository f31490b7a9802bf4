"""tf.keras as TF 2.16 and later ship it (Keras 3), mixed with TensorFlow code."""

import os

import casekit
import numpy as np
import tensorflow as tf

REFERENCE = "tf2"
LABELS = np.int64([0, 2, 1, 1, 0, 2, 2, 0, 1, 0])


def data(*shape, seed=0):
    return np.random.RandomState(seed).uniform(-1, 1, shape).astype(np.float32)


def fixed(model):
    """Gives the trainable weights of a built model fixed values."""
    for seed, weight in enumerate(model.trainable_weights):
        weight.assign(0.5 * data(*weight.shape, seed=seed + 10))
    return model


def classifier(optimizer="adam"):
    tf.keras.backend.clear_session()
    layers = tf.keras.layers
    model = tf.keras.Sequential([tf.keras.Input((3,)), layers.Dense(4, "gelu"), layers.Dense(3, "softmax")])
    model.compile(optimizer, "sparse_categorical_crossentropy", metrics=["accuracy"])
    return fixed(model)


def fit(model, *arguments, **options):
    if not arguments:
        arguments, options = (data(10, 3), LABELS), dict(options, batch_size=4)
    history = model.fit(*arguments, shuffle=False, verbose=0, **options).history
    return {name: [float(value) for value in values] for name, values in history.items()}


def batches():
    return tf.data.Dataset.from_tensor_slices((data(10, 3), LABELS)).batch(4)


def case_sequential_fit_evaluate_predict():
    model = classifier()
    history = fit(model, epochs=2, validation_data=(data(3, 3, seed=1), LABELS[:3]))
    scores = model.evaluate(data(10, 3), LABELS, verbose=0, return_dict=True)
    return history, scores, model.predict(data(2, 3), verbose=0), [w.path for w in model.weights]


def case_fit_on_a_dataset_with_a_schedule():
    schedule = tf.keras.optimizers.schedules.CosineDecay(0.1, decay_steps=6)
    model = classifier(tf.keras.optimizers.AdamW(schedule, weight_decay=0.1))
    dataset = batches().map(lambda x, y: (2 * x, y)).prefetch(tf.data.AUTOTUNE)
    return fit(model, dataset.repeat(), epochs=2, steps_per_epoch=2), model.get_weights()[-1]


def case_functional_attention_block():
    layers, inputs = tf.keras.layers, tf.keras.Input((3, 4))
    attended = layers.MultiHeadAttention(2, 2)(inputs, inputs, use_causal_mask=True)
    pooled = layers.GlobalAveragePooling1D()(layers.LayerNormalization()(inputs + attended))
    model = fixed(tf.keras.Model(inputs, {"pooled": pooled, "peak": tf.keras.ops.max(pooled, axis=1)}))
    return (
        model.predict(data(2, 3, 4), verbose=0),
        model.count_params(),
        casekit.raises(tf.abs, inputs),
    )


def case_custom_loop_with_gradient_tape():
    model, optimizer = (
        classifier(),
        tf.keras.optimizers.RMSprop(0.02, momentum=0.5, global_clipnorm=0.5),
    )
    accuracy = tf.keras.metrics.SparseCategoricalAccuracy()

    @tf.function
    def step(x, y):
        with tf.GradientTape() as tape:
            guesses = model(x, training=True)
            loss = tf.reduce_mean(tf.keras.losses.sparse_categorical_crossentropy(y, guesses))
        optimizer.apply_gradients(
            zip(tape.gradient(loss, model.trainable_variables), model.trainable_variables)
        )
        accuracy.update_state(y, guesses)
        return loss

    return (
        [step(x, y).numpy() for x, y in batches()],
        accuracy.result().numpy(),
        int(optimizer.iterations.numpy()),
    )


def case_subclassed_model_overrides_train_step():
    class Autoencoder(tf.keras.Model):
        def __init__(self):
            super().__init__()
            self.encode, self.decode = tf.keras.layers.Dense(2, "tanh"), tf.keras.layers.Dense(3)

        def call(self, x):
            return self.decode(self.encode(x))

        def train_step(self, x):
            with tf.GradientTape() as tape:
                error = tf.reduce_mean(tf.square(self(x) - x))
            self.optimizer.apply_gradients(
                zip(tape.gradient(error, self.trainable_weights), self.trainable_weights)
            )
            return {"error": error}

    model = Autoencoder()
    model(data(1, 3))
    fixed(model).compile(tf.keras.optimizers.SGD(0.5))
    return fit(model, data(8, 3), batch_size=8, epochs=3)


def case_custom_layer_written_with_tf_ops():
    class Gate(tf.keras.layers.Layer):
        def build(self, shape):
            self.w = self.add_weight(shape=(shape[-1], shape[-1]), name="w")

        def call(self, x):
            rows = tf.reshape(x, [tf.shape(x)[0], -1])
            return rows * tf.sigmoid(tf.matmul(rows, self.w))

    head = tf.keras.layers.Lambda(lambda x: tf.reduce_sum(x, 1, keepdims=True))
    model = fixed(tf.keras.Sequential([tf.keras.Input((3,)), Gate(), head]))
    model.compile("sgd", lambda truth, guess: tf.reduce_mean(tf.abs(truth - guess)))
    return fit(model, data(10, 3), data(10, 1), batch_size=4, epochs=2), model.get_weights()


@casekit.tolerance(1e-4)
def case_lstm_encoder_hands_its_state_to_a_decoder():
    layers, source, target = (
        tf.keras.layers,
        tf.keras.Input((None,), dtype="int32"),
        tf.keras.Input((None, 2)),
    )
    _, *state = layers.LSTM(2, return_state=True)(layers.Embedding(5, 3, mask_zero=True)(source))
    model = fixed(
        tf.keras.Model([source, target], layers.LSTM(2, return_sequences=True)(target, initial_state=state))
    )
    model.compile("adam", "mae")
    inputs = [np.int32([[1, 4, 2], [3, 0, 0]]), data(2, 2, 2)]
    return model.predict(inputs, verbose=0), fit(model, inputs, data(2, 2, 2, seed=1), epochs=2)


@casekit.tolerance(1e-4)
def case_batch_normalization_and_dropout_follow_the_training_flag():
    norm, x = tf.keras.layers.BatchNormalization(momentum=0.5), data(3, 2, 2, 2)
    outputs = [norm(x, training=flag).numpy()[0] for flag in (False, True, False)]
    dropout = tf.keras.layers.Dropout(0.5)
    return (
        outputs,
        norm.get_weights(),
        [np.unique(dropout(tf.ones([200]), training=flag)) for flag in (False, True)],
    )


def case_callbacks_reduce_the_rate_and_keep_the_best():
    callbacks, ends = tf.keras.callbacks, []
    history = fit(
        classifier(tf.keras.optimizers.SGD(0.2)),
        epochs=3,
        callbacks=[
            callbacks.ReduceLROnPlateau("loss", factor=0.5, patience=1, min_delta=10.0),
            callbacks.ModelCheckpoint("best.keras", "loss", save_best_only=True),
            callbacks.CSVLogger("log.csv"),
            callbacks.LambdaCallback(on_epoch_end=lambda epoch, logs: ends.append(epoch)),
        ],
    )
    return history, ends, sorted(os.listdir("."))


def case_keras_file_and_weights_file_round_trips():
    model = classifier()
    fit(model)
    model.save("model.keras")
    model.save_weights("model.weights.h5")
    clone = tf.keras.models.clone_model(model)
    clone.load_weights("model.weights.h5")
    resumed = fit(tf.keras.models.load_model("model.keras"))["loss"]
    return (
        clone(data(2, 3)).numpy(),
        resumed,
        fit(model)["loss"],
        casekit.raises(model.save, "folder"),
    )


def case_export_and_object_checkpoint():
    model = classifier()
    model.export("export", verbose=False)
    path = tf.train.Checkpoint(model=model).save("run/ckpt")
    model.set_weights([0 * w for w in model.get_weights()])
    tf.train.Checkpoint(model=model).restore(path).expect_partial()
    loaded = tf.saved_model.load("export")
    return loaded.serve(tf.constant(data(2, 3))).numpy(), model(data(2, 3)).numpy()


def case_preprocessing_layers_adapt():
    text, scale = (
        tf.keras.layers.TextVectorization(output_sequence_length=4),
        tf.keras.layers.Normalization(),
    )
    text.adapt(["Red red red fish.", "Blue fish, red", "fish blue boat"])
    scale.adapt(data(6, 2))
    mapped = tf.data.Dataset.from_tensor_slices(["blue whale", "RED boat!"]).batch(2).map(text)
    return (
        [str(word) for word in text.get_vocabulary()],
        next(iter(mapped)).numpy(),
        scale(data(2, 2)).numpy(),
    )

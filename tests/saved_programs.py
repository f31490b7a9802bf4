"""Objects to save, and what to ask of them once loaded. Real TensorFlow runs this file too."""

import collections
import json
import os
import sys

import numpy as np

Pair = collections.namedtuple("Pair", "low high")
X = np.linspace(-1, 2, 6, dtype=np.float32).reshape(2, 3)


def build(tf, folder):
    for name, text in [("words.txt", "ash\nelm\noak\n"), ("note.txt", "hello")]:
        with open(os.path.join(folder, name), "w") as file:
            file.write(text)
    scale = tf.constant([1.0, 2.0])
    rows = tf.TensorSpec([None, 3], name="x")

    class Model(tf.Module):
        def __init__(self):
            self.layers = [{"w": tf.Variable(X.T), "b": tf.Variable([0.5, -0.5], name="bias")}]
            self.pair = (tf.Variable(2.0), (3, tf.Variable(4.0)))
            self.calls = tf.Variable(0, trainable=False)
            self.note = tf.saved_model.Asset(os.path.join(folder, "note.txt"))
            words = os.path.join(folder, "words.txt")
            self.words = tf.lookup.StaticVocabularyTable(
                tf.lookup.TextFileInitializer(words, tf.string, -2, tf.int64, -1), 1
            )
            self.codes = tf.lookup.StaticHashTable(
                tf.lookup.KeyValueTensorInitializer([1, 2], ["a", "b"]), "?"
            )
            self.seen = tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, -1)

        @tf.function(input_signature=[rows])
        def __call__(self, x):
            return tf.tanh(x @ self.layers[0]["w"] + self.layers[0]["b"]) * scale

        @tf.function(input_signature=[rows])
        def nested(self, x):
            return {"y": self(x) * self.pair[0], "sum": tf.reduce_sum(x) + self.pair[1][1]}

        @tf.function
        def variants(self, inputs, training=False, *, z, a):
            return Pair(inputs["p"] - z, [inputs["q"][0] * a if training else a, None])

        @tf.function(input_signature=[tf.TensorSpec([], tf.int32)])
        def collatz(self, n):
            self.calls.assign_add(1)
            steps = 0
            while n != 1:
                n = n // 2 if n % 2 == 0 else 3 * n + 1
                steps += 1
            return steps

        @tf.function(input_signature=[tf.TensorSpec([])])
        def branch(self, x):
            return x * self.pair[0] ** 2 if x > 0 else x - self.pair[0]

        @tf.function(input_signature=[rows])
        def recur(self, x):
            return tf.scan(lambda h, row: tf.tanh(h * self.pair[0] + row), x, tf.ones([3]))

        @tf.function(input_signature=[tf.TensorSpec([])])
        def power(self, x):
            @tf.function
            def step(i, n, y):
                return i + 1, n, y * self.pair[0] if i % 2 == 0 else y + self.pair[0]

            return tf.while_loop(lambda i, n, y: i < n, step, [2, 7, x])[2]

        @tf.function(input_signature=[rows])
        def train(self, x):
            with tf.GradientTape() as tape:
                loss = tf.reduce_sum(self.recur(x)) + self.branch(x[1, 1])
            self.pair[0].assign_sub(0.1 * tape.gradient(loss, self.pair[0]))
            return loss

        @tf.function(input_signature=[tf.TensorSpec([None], tf.string, name="word")])
        def look(self, word):
            return self.words.lookup(word), self.seen.lookup(word), self.codes.lookup(tf.constant([2, 3]))

        @tf.function(input_signature=[rows])
        def normalize(self, x):
            ones, x = tf.ones([3]), tf.reshape(x, [-1, 1, 1, 3])
            return tf.compat.v1.nn.fused_batch_norm(
                x, ones, ones, ones, 2 * ones, exponential_avg_factor=0.25
            )

        @tf.function(input_signature=[])
        def read(self):
            return tf.io.read_file(self.note)

        @tf.function(input_signature=[tf.SparseTensorSpec([None, 2])])
        def densify(self, x):
            return tf.sparse.to_dense(x)

        @tf.function(input_signature=[tf.RaggedTensorSpec([None, None])])
        def double(self, x):
            return x.with_values(x.values * 2)

    model, one = Model(), tf.constant(1.0)
    model.seen.insert(tf.constant(["elm"]), tf.constant([7], tf.int64))
    for training in (False, True):
        model.variants({"p": one, "q": [one]}, training, z=one, a=one)
    model.traced = tf.function(lambda x, k: x * k).get_concrete_function(tf.TensorSpec([]), 3.0)
    model.collatz(4)
    return model


def save(tf, model, path):
    signatures = {"serving_default": model.nested, "look": model.look, "read": model.read}
    tf.saved_model.save(model, path, signatures)


def _gradient(tf, function, x, variable):
    with tf.GradientTape() as tape:
        y = function(tf.constant(x))
    return tape.gradient(y, variable)


def _variants(tf, m, training):
    p, q, z, a = map(tf.constant, (2.0, 3.0, 5.0, 7.0))
    found = m.variants({"q": [q], "p": p}, training=training, a=a, z=z)
    return found.low, found.high


def _updated(tf, m):
    m.layers[0]["b"].assign([3.0, 0.0])
    return m(X)


QUESTIONS = {
    "call": lambda tf, m: m(X),
    "nested": lambda tf, m: m.nested(x=tf.constant(X)),
    "signature": lambda tf, m: m.signatures["serving_default"](x=tf.constant(X)),
    "positional_signature": lambda tf, m: m.signatures["serving_default"](tf.constant(X)),
    "variants": lambda tf, m: [_variants(tf, m, False), _variants(tf, m, True)],
    "concrete": lambda tf, m: [m.traced(tf.constant(2.0)), m.traced(x=tf.constant(3.0))],
    "state": lambda tf, m: [m.collatz(27), m.collatz(1), m.calls],
    "branch": lambda tf, m: [m.branch(2.0), m.branch(-2.0)],
    "loop": lambda tf, m: m.recur(X),
    "moments": lambda tf, m: m.normalize(X),
    "tables": lambda tf, m: m.signatures["look"](word=tf.constant(["elm", "fir"])),
    "asset": lambda tf, m: [m.read(), os.path.basename(m.note.asset_path.numpy())],
    "sparse": lambda tf, m: m.densify(tf.SparseTensor([[1, 0]], [4.0], [2, 2])),
    "ragged": lambda tf, m: m.double(tf.ragged.constant([[1.0], [2.0, 3.0]])).to_list(),
    "names": lambda tf, m: [m.layers[0]["b"].name, m.calls.trainable, m.pair[1][1], sorted(m.signatures)],
    "gradient": lambda tf, m: _gradient(tf, lambda x: m.nested(x)["y"], X, m.layers[0]["w"]),
    "branch_gradient": lambda tf, m: [_gradient(tf, m.branch, x, m.pair[0]) for x in (2.0, -2.0)],
    "loop_gradient": lambda tf, m: _gradient(tf, m.recur, X, m.pair[0]),
    "in_a_function": lambda tf, m: tf.function(lambda x: _gradient(tf, m, X, m.layers[0]["b"]) * x)(2.0),
    "counted_gradient": lambda tf, m: _gradient(tf, m.power, 1.5, m.pair[0]),
    "train": lambda tf, m: [m.train(X), m.train(X), m.pair[0]],
    "updated": _updated,
}


def plain(value):
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if hasattr(value, "numpy"):
        return plain(np.asarray(value.numpy()).tolist())
    return value.decode() if isinstance(value, bytes) else value


def _served(tf, path):
    with tf.Graph().as_default(), tf.compat.v1.Session() as sess:
        served, found = tf.compat.v1.saved_model.loader.load(sess, ["serve"], path).signature_def, []
        for key, inputs in [("serving_default", {"x": X}), ("look", {"word": ["elm", "fir"]}), ("read", {})]:
            feeds = {served[key].inputs[name].name: value for name, value in inputs.items()}
            values = sess.run({name: info.name for name, info in served[key].outputs.items()}, feeds)
            found.append({name: np.asarray(value).tolist() for name, value in values.items()})
        return found


def answers(tf, path):
    model, found = tf.saved_model.load(path), {}
    for name, question in {**QUESTIONS, "session": lambda tf, _: _served(tf, path)}.items():
        try:
            found[name] = plain(question(tf, model))
        except Exception as error:
            found[name] = f"{type(error).__name__}: {error}"
    return found


if __name__ == "__main__":  # MODEL ANSWERS [--record], where recording also writes the model.
    import tempfile

    import tensorflow

    if "--record" in sys.argv:
        with tempfile.TemporaryDirectory() as scratch:
            save(tensorflow, build(tensorflow, scratch), sys.argv[1])
    if hasattr(tensorflow.saved_model, "LoadOptions"):
        with open(sys.argv[2], "w") as out:
            json.dump(answers(tensorflow, sys.argv[1]), out, sort_keys=True)

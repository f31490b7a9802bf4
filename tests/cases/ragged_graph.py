import tensorflow as tf

REFERENCE = "tf1"

ROWS = [[1.0, 2.0, 3.0], [], [4.0]]


def plain(value):
    return (value.to_list(), value.row_splits, value.ragged_rank) if hasattr(value, "to_list") else value


def case_feed_and_fetch():
    x = tf.ragged.placeholder(tf.float32, 1, [])
    fetches = [
        x * x + 1,
        x[:, :2],
        x[2],
        x.to_tensor(-1.0),
        tf.concat([x, x], 1),
        tf.gather(x, [2, 0]),
        tf.reduce_sum(x, 1),
        tf.reduce_max(x, 1),
        tf.where([True, False, True], x, x[:, :1]),
        x + tf.constant([[1.0], [2.0], [3.0]]),
        tf.convert_to_tensor(tf.gradients(x[:, 1:].to_tensor() ** 2, x.flat_values)[0]),
    ]
    values = tf.Session().run(fetches, {x: tf.ragged.constant_value(ROWS)})
    return list(map(plain, values)), [fetch.shape.ndims for fetch in fetches]


def case_strings():
    texts = ["a b", "", "c"]
    fetches = [
        tf.strings.split(texts, result_type="RaggedTensor"),
        tf.string_split(texts, result_type="RaggedTensor"),
        tf.strings.split([texts]).indices,
        tf.strings.bytes_split(texts),
        tf.strings.unicode_decode(texts, "UTF-8"),
    ]
    return list(map(plain, tf.Session().run(fetches)))


def case_bad_rows_fail_when_run():
    lengths = tf.placeholder(tf.int64, [None])
    total = tf.reduce_sum(tf.RaggedTensor.from_row_lengths([1, 2, 3], lengths), 1)
    try:
        return tf.Session().run(total, {lengths: [1, 1]})
    except tf.errors.InvalidArgumentError:
        return tf.Session().run(total, {lengths: [1, 2]}), "refused"


def case_dataset():
    dataset = tf.data.Dataset.from_tensor_slices(tf.ragged.constant([ROWS, ROWS[:1]])).batch(2)
    return plain(tf.Session().run(tf.data.make_one_shot_iterator(dataset).get_next()))

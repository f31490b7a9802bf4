"""tf.signal: windows, frames, short-time and cosine transforms, mel features."""

import numpy as np
import tensorflow as tf
from casekit import raises

REFERENCE = "tf1"
signal = tf.signal


def waves(*shape):
    return np.random.RandomState(0).uniform(-1, 1, shape).astype(np.float32)


def tried(build, value, shape="batch", with_gradient=False):
    x = tf.placeholder(tf.float32, (None,) + value.shape[1:] if shape == "batch" else shape)
    y = build(x)
    gradients = tf.gradients(tf.real(y * y), x) if with_gradient else []
    return y.shape.as_list() if shape else None, tf.Session().run([y, gradients], {x: value})


def fed(value):
    return tf.placeholder_with_default(value, [])


def case_windows():
    windows = [signal.hann_window(n, periodic) for n in (1, 4, 5) for periodic in (True, False)]
    windows += [signal.hamming_window(6, dtype=tf.float64), tf.contrib.signal.hamming_window(fed(1))]
    return [w.shape.as_list() for w in windows[:-1]], tf.Session().run(windows)


def case_frames():
    x = waves(2, 7)
    return [
        tried(lambda x: signal.frame(x, 3, 2), x, with_gradient=True),
        tried(lambda x: signal.frame(x, 4, 3, pad_end=True, pad_value=9), x),
        tried(lambda x: signal.frame(x, 9, 2), x),
        tried(lambda x: signal.frame(x, 2, 3, True, axis=0), x.T),
        tried(lambda x: signal.frame(x, fed(4), fed(2), True, axis=fed(-2)), x.T, None),
    ]


def case_overlap_and_add():
    x = waves(2, 3, 4)
    return [
        tried(lambda x: signal.overlap_and_add(x, 3), x, with_gradient=True)[1],
        tried(lambda x: signal.overlap_and_add(x, fed(1)), x, None),
        tried(lambda x: signal.overlap_and_add(x, 4), x[0], (3, 4)),
    ]


def case_short_time_transforms():
    def round_trip(x):
        window = signal.inverse_stft_window_fn(2)
        return signal.inverse_stft(signal.stft(x, 6, 2), 6, 2, window_fn=window)

    x = waves(1, 12)
    return [
        tried(lambda x: signal.stft(x, 5, 3), x, with_gradient=True),
        tried(lambda x: signal.stft(x, 6, 4, 4, None, pad_end=True), x),
        tried(lambda x: signal.stft(x, fed(5), fed(4)), x, None),
        tried(round_trip, x)[1],
        tried(lambda x: signal.inverse_stft(signal.stft(x, 6, 3, 4), 6, 3, 4), x)[1],
    ]


def case_cosine_transforms():
    forms = [(1, None, None), (2, None, None), (2, 3, "ortho"), (3, 7, None), (3, None, "ortho")]
    x = tf.constant(waves(1, 5))
    results = [signal.dct(x, kind, n, norm=norm) for kind, n, norm in forms] + [tf.spectral.idct(x)]
    return tf.Session().run(results), tried(signal.dct, waves(2, 3), (None, None), with_gradient=True)


def case_mel_features():
    weights = [
        signal.linear_to_mel_weight_matrix(3, 9),
        signal.linear_to_mel_weight_matrix(2, fed(5), 16000, 0.0, 8000.0, tf.float64),
    ]
    return tf.Session().run(weights), tried(signal.mfccs_from_log_mel_spectrograms, waves(2, 4))


def case_bad_arguments():
    x = waves(2, 4)
    return [
        raises(signal.frame, 1.0, 2, 1),
        raises(signal.frame, x, [2], 1),
        raises(signal.overlap_and_add, x[0], 1),
        raises(signal.overlap_and_add, x, 1.5),
        raises(signal.hann_window, 4, dtype=tf.int32),
        raises(signal.dct, x, axis=0),
        raises(signal.dct, x, type=4),
        raises(signal.dct, x, type=1, norm="ortho"),
        raises(signal.dct, x, n=0),
        raises(signal.linear_to_mel_weight_matrix, 0),
        raises(signal.linear_to_mel_weight_matrix, upper_edge_hertz=4001.0),
        raises(signal.linear_to_mel_weight_matrix, lower_edge_hertz=-1.0),
    ]

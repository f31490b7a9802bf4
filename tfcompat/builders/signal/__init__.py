"""tf.signal, apart from the Fourier transforms themselves."""

from tfcompat.builders.signal.cosine import dct, idct
from tfcompat.builders.signal.framing import frame, overlap_and_add
from tfcompat.builders.signal.mel import linear_to_mel_weight_matrix, mfccs_from_log_mel_spectrograms
from tfcompat.builders.signal.short_time import inverse_stft, inverse_stft_window_fn, stft
from tfcompat.builders.signal.windows import hamming_window, hann_window

__all__ = [
    "dct",
    "frame",
    "hamming_window",
    "hann_window",
    "idct",
    "inverse_stft",
    "inverse_stft_window_fn",
    "linear_to_mel_weight_matrix",
    "mfccs_from_log_mel_spectrograms",
    "overlap_and_add",
    "stft",
]

"""tf.signal. Its Fourier transforms are in the table for tf.math."""

from tfcompat.namespaces.table import export

_HOMES = {
    "mel_ops": "linear_to_mel_weight_matrix",
    "mfcc_ops": "mfccs_from_log_mel_spectrograms",
    "reconstruction_ops": "overlap_and_add",
    "shape_ops": "frame",
    "spectral_ops": "inverse_stft inverse_stft_window_fn stft",
    "window_ops": "hamming_window hann_window",
}
for _home, _names in _HOMES.items():
    export("builders.signal", _names, to=f"signal python.ops.signal.{_home}")
    export("builders.signal", _names, to="contrib.signal", api=1)
export("builders.signal", "dct idct", to="signal python.ops.signal.dct_ops")
export("builders.signal", "dct idct", to="spectral", api=1)

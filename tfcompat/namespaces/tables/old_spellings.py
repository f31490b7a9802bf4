"""Names from before TensorFlow 1.0 that can mean only one thing. Some more are beside their families."""

from tfcompat.namespaces.table import export

export(
    "builders.tagged_summaries",
    "audio_summary histogram_summary image_summary merge_all_summaries merge_summary scalar_summary",
    to="tf contrib.deprecated python.ops.logging_ops",
    api=1,
)
export(
    "training.summaries.file_writer",
    "SummaryWriter=FileWriter SummaryWriterCache=FileWriterCache",
    to="train",
    api=1,
)

for _module, _names in {
    "array": "matrix_band_part matrix_diag matrix_diag_part matrix_set_diag matrix_transpose",
    "linalg": """cholesky cholesky_solve matrix_determinant matrix_inverse matrix_solve matrix_solve_ls
        matrix_triangular_solve self_adjoint_eig self_adjoint_eigvals svd""",
    "math": "fft fft2d fft3d ifft ifft2d ifft3d",
}.items():
    export(f"builders.{_module}", " ".join(f"batch_{x}={x}" for x in _names.split()), to="tf", api=1)
export("builders.array", "concat_v2=concat list_diff=setdiff1d", to="tf", api=1)
export("builders.image", "per_image_whitening=per_image_standardization", to="image", api=1)
export("builders.nn", "deconv2d=conv2d_transpose", to="nn", api=1)
export(
    "models.rnn.static",
    "rnn=static_rnn bidirectional_rnn=static_bidirectional_rnn state_saving_rnn=static_state_saving_rnn",
    to="nn python.ops.rnn",
    api=1,
)

_SEQ2SEQ = "nn.seq2seq python.ops.seq2seq"
export(
    "toolkits.contrib.seq2seq.legacy",
    """rnn_decoder basic_rnn_seq2seq tied_rnn_seq2seq embedding_rnn_decoder embedding_rnn_seq2seq
    embedding_tied_rnn_seq2seq attention_decoder embedding_attention_decoder embedding_attention_seq2seq
    one2many_rnn_seq2seq _extract_argmax_and_embed""",
    to=_SEQ2SEQ,
    api=1,
)
export(
    "toolkits.contrib.seq2seq.old_losses",
    "model_with_buckets sequence_loss sequence_loss_by_example",
    to=_SEQ2SEQ,
    api=1,
)

"""The parts of tf.contrib for sequences: rnn, cudnn_rnn, seq2seq, legacy_seq2seq and crf."""

from tfcompat.namespaces.table import export


def _publish(module: str, package: str, home: str, names: str, deep_only: str = "") -> None:
    """`names` are in contrib.`package`; they and `deep_only` are in the module that homes them."""
    deep = " ".join(f"contrib.{package}.python.{path}" for path in home.split())
    if names:
        export(module, names, to=f"contrib.{package}", api=1)
    export(module, f"{names} {deep_only}", to=deep, api=1)


_RNN, _SEQ2SEQ = "toolkits.contrib.rnn", "toolkits.contrib.seq2seq"

_publish(f"{_RNN}.block", "rnn", "ops.lstm_ops", "LSTMBlockCell LSTMBlockWrapper LSTMBlockFusedCell")
_publish(f"{_RNN}.block", "rnn", "ops.gru_ops", "GRUBlockCell GRUBlockCellV2")
_publish(
    f"{_RNN}.block", "rnn", "ops.fused_rnn_cell", "FusedRNNCell FusedRNNCellAdaptor TimeReversedFusedRNN"
)
_publish(f"{_RNN}.stacks", "rnn", "ops.rnn", "stack_bidirectional_rnn stack_bidirectional_dynamic_rnn")
_publish(
    f"{_RNN}.wrappers",
    "rnn",
    "ops.core_rnn_cell ops.core_rnn_cell_impl",
    "EmbeddingWrapper InputProjectionWrapper OutputProjectionWrapper",
)
_publish(f"{_RNN}.wrappers", "rnn", "ops.rnn_cell", "HighwayWrapper CompiledWrapper AttentionCellWrapper")
_publish(
    f"{_RNN}.lstms",
    "rnn",
    "ops.rnn_cell",
    """LayerNormBasicLSTMCell CoupledInputForgetGateLSTMCell GLSTMCell PhasedLSTMCell ConvLSTMCell
    Conv1DLSTMCell Conv2DLSTMCell Conv3DLSTMCell""",
    "LayerNormLSTMCell WeightNormLSTMCell _norm _get_concat_variable",
)
_publish(
    f"{_RNN}.cells",
    "rnn",
    "ops.rnn_cell",
    "NASCell UGRNNCell IntersectionRNNCell SRUCell IndRNNCell IndyGRUCell IndyLSTMCell",
    "MinimalRNNCell CFNCell",
)
_publish("models.rnn.linear", "rnn", "ops.rnn_cell", "", "_Linear")

_publish(
    f"{_RNN}.cudnn", "cudnn_rnn", "layers layers.cudnn_rnn", "CudnnLSTM CudnnGRU CudnnRNNTanh CudnnRNNRelu"
)
_publish(
    f"{_RNN}.cudnn",
    "cudnn_rnn",
    "layers layers.cudnn_rnn ops.cudnn_rnn_ops",
    "CudnnCompatibleLSTMCell CudnnCompatibleGRUCell",
    """CUDNN_RNN_UNIDIRECTION CUDNN_RNN_BIDIRECTION CUDNN_LSTM CUDNN_GRU CUDNN_RNN_RELU CUDNN_RNN_TANH
    CUDNN_INPUT_LINEAR_MODE CUDNN_INPUT_SKIP_MODE CUDNN_INPUT_AUTO_MODE""",
)

_publish(
    f"{_SEQ2SEQ}.attention",
    "seq2seq",
    "ops.attention_wrapper",
    """AttentionMechanism LuongAttention BahdanauAttention LuongMonotonicAttention BahdanauMonotonicAttention
    hardmax safe_cumprod monotonic_attention""",
    """_BaseAttentionMechanism _BaseMonotonicAttentionMechanism _prepare_memory _maybe_mask_score _luong_score
    _bahdanau_score _monotonic_probability_fn _zero_state_tensors""",
)
_publish(
    f"{_SEQ2SEQ}.attention_wrapper",
    "seq2seq",
    "ops.attention_wrapper",
    "AttentionWrapper AttentionWrapperState",
    "_compute_attention",
)
_publish(
    f"{_SEQ2SEQ}.helpers",
    "seq2seq",
    "ops.helper",
    """Helper CustomHelper TrainingHelper ScheduledEmbeddingTrainingHelper ScheduledOutputTrainingHelper
    GreedyEmbeddingHelper SampleEmbeddingHelper InferenceHelper""",
    "bernoulli_sample categorical_sample _unstack_ta=as_array _transpose_batch_time",
)
_publish(f"{_SEQ2SEQ}.decoders", "seq2seq", "ops.decoder", "Decoder dynamic_decode", "_create_zero_outputs")
_publish("models.rnn.steps", "seq2seq", "ops.decoder", "", "_transpose_batch_time")
_publish(f"{_SEQ2SEQ}.decoders", "seq2seq", "ops.basic_decoder", "BasicDecoder BasicDecoderOutput")
_publish(
    f"{_SEQ2SEQ}.beams",
    "seq2seq",
    "ops.beam_search_decoder",
    """BeamSearchDecoder BeamSearchDecoderState BeamSearchDecoderOutput FinalBeamSearchDecoderOutput
    tile_batch""",
    "gather_tree_from_array _length_penalty _mask_probs",
)
_publish(f"{_SEQ2SEQ}.beams", "seq2seq", "ops.beam_search_ops", "gather_tree")
_publish(f"{_SEQ2SEQ}.losses", "seq2seq", "ops.loss", "sequence_loss")

_publish(
    f"{_SEQ2SEQ}.losses",
    "legacy_seq2seq",
    "ops.seq2seq",
    "sequence_loss=legacy_sequence_loss sequence_loss_by_example",
)
_publish(
    f"{_SEQ2SEQ}.legacy",
    "legacy_seq2seq",
    "ops.seq2seq",
    """rnn_decoder basic_rnn_seq2seq tied_rnn_seq2seq embedding_rnn_decoder embedding_rnn_seq2seq
    embedding_tied_rnn_seq2seq attention_decoder embedding_attention_decoder embedding_attention_seq2seq
    one2many_rnn_seq2seq model_with_buckets""",
    "_extract_argmax_and_embed",
)

_publish(
    "toolkits.contrib.crf",
    "crf",
    "ops.crf",
    """crf_unary_score crf_binary_score crf_sequence_score crf_multitag_sequence_score crf_log_norm
    crf_log_likelihood crf_decode viterbi_decode CrfForwardRnnCell CrfDecodeForwardRnnCell
    CrfDecodeBackwardRnnCell""",
)

"""The candidate samplers, the sampled losses and CTC."""

from tfcompat.namespaces.table import export

_CANDIDATES, _CTC = "builders.nn.candidates", "builders.nn.ctc"
_NN = "nn python.ops.nn"
_SAMPLING = f"{_NN} python.ops.candidate_sampling_ops"
export(
    _CANDIDATES,
    "all_candidate_sampler fixed_unigram_candidate_sampler learned_unigram_candidate_sampler",
    to=f"random {_SAMPLING}",
)
export(_CANDIDATES, "log_uniform_candidate_sampler uniform_candidate_sampler", to="random")
export(_CANDIDATES, "log_uniform_candidate_sampler uniform_candidate_sampler", to=_SAMPLING, api=1)
export(_CANDIDATES, "compute_accidental_hits", to=_SAMPLING)
export(_CANDIDATES, "nce_loss sampled_softmax_loss", to=f"{_NN} python.ops.nn_impl", api=1)
export(_CANDIDATES, "_compute_sampled_logits", to="python.ops.nn_impl")

export(_CTC, "ctc_greedy_decoder collapse_repeated", to=f"{_NN} python.ops.ctc_ops")
export(
    _CTC,
    "ctc_loss ctc_loss_v2 ctc_beam_search_decoder ctc_beam_search_decoder_v2",
    to=f"{_NN} python.ops.ctc_ops",
    api=1,
)
export(_CTC, "dense_labels_to_sparse", to="python.ops.nn python.ops.ctc_ops")
export(_CTC, "edit_distance", to="tf python.ops.array_ops")

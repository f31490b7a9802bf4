"""Recurrent cells and loops."""

from tfcompat.namespaces.table import alias, export

_CELLS = {
    "base": "RNNCell LSTMStateTuple",
    "cells": "BasicRNNCell GRUCell BasicLSTMCell LSTMCell MultiRNNCell",
    "wrappers": "DropoutWrapper ResidualWrapper DeviceWrapper",
}
_IMPL = "python.ops.rnn_cell_impl"
for _module, _names in _CELLS.items():
    export(f"models.rnn.{_module}", _names, to="nn.rnn_cell contrib.rnn", api=1)
    export(f"models.rnn.{_module}", _names, to=f"python.ops.rnn_cell {_IMPL}")
    # Where TensorFlow 1.0 and 1.1 kept them.
    _old = "contrib.rnn.python.ops.core_rnn_cell"
    export(f"models.rnn.{_module}", _names, to=f"{_old} {_old}_impl", api=1)

export("models.rnn.base", "LayerRNNCell", to="contrib.rnn", api=1)
export(
    "models.rnn.base",
    "LayerRNNCell assert_like_rnncell ASSERT_LIKE_RNNCELL_ERROR_REGEXP",
    to=f"python.ops.rnn_cell {_IMPL}",
)
export(
    "models.rnn.base",
    "_concat _zero_state_tensors _like_rnncell _BIAS_VARIABLE_NAME _WEIGHTS_VARIABLE_NAME",
    to=_IMPL,
)
export("models.rnn.linear", "_linear _Linear", to=f"python.ops.rnn_cell {_IMPL}")
export("models.rnn.linear", "_linear _Linear", to=f"{_old} {_old}_impl", api=1)
export("models.rnn.wrappers", "_default_dropout_state_filter_visitor", to=_IMPL)

_LOOPS = {
    "dynamic": "dynamic_rnn bidirectional_dynamic_rnn raw_rnn",
    "static": "static_rnn static_bidirectional_rnn static_state_saving_rnn",
}
for _module, _names in _LOOPS.items():
    export(f"models.rnn.{_module}", _names, to="nn", api=1)
    export(f"models.rnn.{_module}", _names, to="python.ops.rnn")
export("models.rnn.static", _LOOPS["static"], to="contrib.rnn contrib.rnn.python.ops.core_rnn", api=1)
export("models.rnn.static", "_reverse_seq", to="python.ops.rnn")
export("models.rnn.dynamic", "_dynamic_rnn_loop", to="python.ops.rnn")
export("models.rnn.base", "_concat", to="python.ops.rnn")
export(
    "models.rnn.steps",
    "_transpose_batch_time _best_effort_input_batch_size _infer_state_dtype",
    to="python.ops.rnn",
)
export(
    "models.rnn.steps",
    "transpose_batch_time=_transpose_batch_time best_effort_input_batch_size=_best_effort_input_batch_size",
    to="contrib.rnn",
    api=1,
)
alias("python.ops.rnn.rnn_cell_impl", "python.ops.rnn_cell_impl")  # TFLearn imports it from there.

"""Two steps of every cell: variables, values and gradients."""

import tensorflow as tf
from casekit import raises
from rnnkit import each, fed, wave
from tensorflow.contrib.rnn.python.ops import core_rnn_cell
from tensorflow.contrib.rnn.python.ops import rnn_cell as more
from tensorflow.python.ops import rnn_cell_impl
from tensorflow.python.util import nest

REFERENCE = "tf1"
rnn, cudnn = tf.contrib.rnn, tf.contrib.cudnn_rnn
HALF = tf.constant_initializer(0.5)


class OwnCall(rnn.RNNCell):
    state_size = output_size = 2

    def call(self, inputs, state):
        output = tf.tanh(core_rnn_cell._linear([inputs, state], 2, True))
        return output, output


class OwnDunderCall(rnn.RNNCell):
    state_size = output_size = 2

    def __init__(self):
        pass

    def __call__(self, inputs, state, scope=None):
        with tf.variable_scope(scope or "own"):
            output = tf.layers.dense(tf.concat([inputs, state], 1), 2, name="mix")
        return output, output


def two_steps(make):
    return tf.nn.static_rnn(make(), [fed(wave(2, 4)), fed(wave(2, 4, phase=2))], dtype=tf.float32)


def case_core_cells():
    table = {
        "basic": lambda: rnn.BasicRNNCell(2, "relu"),
        "gru": lambda: rnn.GRUCell(2),
        "gru_initialized": lambda: rnn.GRUCell(2, kernel_initializer=HALF, bias_initializer=HALF, name="g"),
        "basic_lstm": lambda: rnn.BasicLSTMCell(2, 0.3, state_is_tuple=False),
        "lstm": lambda: rnn.LSTMCell(3, True, 0.3, HALF, 2, 0.1),
        "sharded": lambda: rnn.LSTMCell(
            4, num_proj=2, num_unit_shards=2, num_proj_shards=2, state_is_tuple=False
        ),
        "multi": lambda: rnn.MultiRNNCell([rnn.GRUCell(2), rnn.LSTMCell(2), OwnCall()]),
        "multi_flat": lambda: rnn.MultiRNNCell([rnn.BasicRNNCell(3), rnn.BasicRNNCell(2)], False),
        "own_call": OwnCall,
        "own_dunder_call": OwnDunderCall,
    }
    return each(table, two_steps)


def case_wrappers():
    table = {
        "dropout": lambda: rnn.DropoutWrapper(rnn.LSTMCell(3), 0.7, 0.6, 0.8, seed=3),
        "variational": lambda: rnn.DropoutWrapper(rnn.LSTMCell(3), 0.7, 0.6, 0.8, True, 4, tf.float32, 5),
        "residual": lambda: rnn.DeviceWrapper(rnn.ResidualWrapper(rnn.BasicRNNCell(4)), "/cpu:0"),
        "residual_fn": lambda: rnn.ResidualWrapper(rnn.BasicRNNCell(2), lambda x, y: x[:, :2] * y),
        "highway": lambda: rnn.HighwayWrapper(rnn.BasicRNNCell(4)),
        "highway_uncoupled": lambda: rnn.HighwayWrapper(rnn.BasicRNNCell(4), False, 2.0),
        "projections": lambda: rnn.OutputProjectionWrapper(
            rnn.InputProjectionWrapper(OwnCall(), 3, tf.tanh), 1
        ),
        "attention": lambda: rnn.AttentionCellWrapper(rnn.BasicLSTMCell(2), 3),
        "attention_flat": lambda: rnn.AttentionCellWrapper(rnn.BasicRNNCell(2), 2, 3, 2, 3, False),
        "compiled": lambda: rnn.CompiledWrapper(rnn.BasicRNNCell(2)),
    }
    return each(table, two_steps)


def case_lstm_variants():
    table = {
        "block": lambda: rnn.LSTMBlockCell(2, 0.5, 0.1, True),
        "cudnn": lambda: cudnn.CudnnCompatibleLSTMCell(2),
        "layer_norm": lambda: rnn.LayerNormBasicLSTMCell(5, norm_gain=2.0, norm_shift=0.5),
        "no_layer_norm": lambda: rnn.LayerNormBasicLSTMCell(
            2, layer_norm=False, dropout_keep_prob=0.6, dropout_prob_seed=1
        ),
        "full_layer_norm": lambda: more.LayerNormLSTMCell(5, True, 0.9, HALF, 2, 0.5, layer_norm=True),
        "full_no_layer_norm": lambda: more.LayerNormLSTMCell(2),
        "weight_norm": lambda: more.WeightNormLSTMCell(3, True, True, 0.3, HALF, 2, 0.2),
        "coupled": lambda: rnn.CoupledInputForgetGateLSTMCell(3, True, HALF, 2, 0.1, 4, 2),
        "coupled_normed": lambda: rnn.CoupledInputForgetGateLSTMCell(
            5, state_is_tuple=False, layer_norm=True
        ),
        "grouped": lambda: rnn.GLSTMCell(4, HALF, 2, 2),
        "indy": lambda: rnn.IndyLSTMCell(2, kernel_initializer=HALF),
        "nas": lambda: rnn.NASCell(3, 2, True),
    }
    return each(table, two_steps)


def case_other_cells():
    table = {
        "gru_block": lambda: rnn.GRUBlockCell(2),
        "gru_block_v2": lambda: rnn.GRUBlockCellV2(cell_size=2),
        "cudnn_gru": lambda: cudnn.CudnnCompatibleGRUCell(2),
        "ugrnn": lambda: rnn.UGRNNCell(2, HALF),
        "intersection": lambda: rnn.IntersectionRNNCell(2, 2, HALF),
        "sru": lambda: rnn.SRUCell(2),
        "indrnn": lambda: rnn.IndRNNCell(2),
        "indy_gru": lambda: rnn.IndyGRUCell(2, kernel_initializer=HALF),
        "minimal": lambda: more.MinimalRNNCell(2),
        "cfn": lambda: more.CFNCell(2),
    }
    return each(table, two_steps)


def case_cells_with_other_inputs():
    def step(row):
        cell, inputs = row()
        return cell(inputs, nest.map_structure(lambda x: x + 0.3, cell.zero_state(2, tf.float32)))

    options = dict(output_channels=1, forget_bias=0.5)
    table = {
        "embedding": lambda: (rnn.EmbeddingWrapper(rnn.BasicRNNCell(2), 5, 3), fed([[4], [1]])),
        "conv1d": lambda: (
            rnn.Conv1DLSTMCell(input_shape=[3, 2], kernel_shape=[2], skip_connection=True, **options),
            fed(wave(2, 3, 2)),
        ),
        "conv2d": lambda: (
            rnn.Conv2DLSTMCell(input_shape=[2, 2, 1], kernel_shape=[2, 3], **options),
            fed(wave(2, 2, 2, 1)),
        ),
        "conv3d": lambda: (
            rnn.Conv3DLSTMCell(input_shape=[1, 2, 1, 1], kernel_shape=[1, 2, 1], use_bias=False, **options),
            fed(wave(2, 1, 2, 1, 1)),
        ),
        "phased": lambda: (rnn.PhasedLSTMCell(4, True), (fed(wave(2, 1)), fed(wave(2, 3)))),
    }
    return each(table, step)


def case_weights_sizes_and_helpers():
    cell = rnn.MultiRNNCell([rnn.DropoutWrapper(rnn.LSTMCell(3, num_proj=2)), OwnCall()])
    zeros = cell.zero_state(tf.shape(fed(wave(2, 1)))[0], tf.float32)
    cell(fed(wave(2, 4)), zeros)
    return (
        [v.name for v in cell.trainable_weights],
        cell.state_size,
        zeros[0].h.shape.as_list(),
        rnn_cell_impl._concat(2, tf.TensorShape([3, None]), static=True),
        tf.Session().run(rnn_cell_impl._zero_state_tensors((1, [tf.TensorShape([2, 1])]), 1, tf.int32)),
    )


def case_errors():
    lstm = rnn.LSTMCell(2)
    return [
        raises(rnn.MultiRNNCell, []),
        raises(rnn.MultiRNNCell, lstm),
        raises(rnn.MultiRNNCell, [lstm], False),
        raises(rnn.DropoutWrapper, "cell"),
        raises(rnn.DropoutWrapper, lstm, 1.5),
        raises(rnn.DropoutWrapper, lstm, 0.5, variational_recurrent=True),
        raises(rnn.GRUCell(2), tf.placeholder(tf.float32, [2, None]), tf.zeros([2, 2])),
        raises(rnn.GRUCell(2), tf.zeros([2, 2], tf.int32), tf.zeros([2, 2], tf.int32)),
        raises(rnn.ResidualWrapper(rnn.GRUCell(2, name="r")), tf.zeros([2, 3]), tf.zeros([2, 2])),
        raises(rnn.GRUBlockCell),
    ]

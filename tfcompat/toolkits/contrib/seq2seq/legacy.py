"""tf.contrib.legacy_seq2seq: unrolled encoders and decoders over lists of steps."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any

from tfcompat.builders import array, control, math, nn
from tfcompat.builders import state as variables
from tfcompat.framework import dtypes, nest, scopes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.models.rnn.base import depth_of, size_of
from tfcompat.models.rnn.linear import _linear
from tfcompat.models.rnn.static import static_rnn
from tfcompat.toolkits.contrib.rnn.wrappers import EmbeddingWrapper, OutputProjectionWrapper
from tfcompat.toolkits.contrib.seq2seq.losses import legacy_sequence_loss, sequence_loss_by_example


def _extract_argmax_and_embed(
    embedding: Any, output_projection: Any = None, update_embedding: bool = True
) -> Any:
    def loop_function(prev: Any, _: Any) -> Any:
        logits = prev if output_projection is None else nn.xw_plus_b(prev, *output_projection)
        embedded = nn.embedding_lookup(embedding, math.argmax(logits, 1))
        return embedded if update_embedding else array.stop_gradient(embedded)

    return loop_function


def _step_input(given: Any, outputs: list[Any], loop_function: Any) -> Any:
    """The next step's input. From the second step on, the scope's variables are reused."""
    if outputs and loop_function is not None:
        with variables.variable_scope("loop_function", reuse=True):
            given = loop_function(outputs[-1], len(outputs))
    if outputs:
        variables.get_variable_scope().reuse_variables()
    return given


def _reusing(reuse: bool) -> Any:
    return variables.variable_scope(variables.get_variable_scope(), reuse=reuse or None)


def rnn_decoder(
    decoder_inputs: Any, initial_state: Any, cell: Any, loop_function: Any = None, scope: Any = None
) -> Any:
    outputs: list[Any] = []
    state = initial_state
    with variables.variable_scope(scope or "rnn_decoder"):
        for given in decoder_inputs:
            output, state = cell(_step_input(given, outputs, loop_function), state)
            outputs.append(output)
    return outputs, state


def basic_rnn_seq2seq(
    encoder_inputs: Any, decoder_inputs: Any, cell: Any, dtype: Any = dtypes.float32, scope: Any = None
) -> Any:
    with variables.variable_scope(scope or "basic_rnn_seq2seq"):
        return rnn_decoder(
            decoder_inputs, static_rnn(copy.deepcopy(cell), encoder_inputs, dtype=dtype)[1], cell
        )


def tied_rnn_seq2seq(
    encoder_inputs: Any,
    decoder_inputs: Any,
    cell: Any,
    loop_function: Any = None,
    dtype: Any = dtypes.float32,
    scope: Any = None,
) -> Any:
    scope = scope or "tied_rnn_seq2seq"
    with variables.variable_scope("combined_tied_rnn_seq2seq") as both:
        _, summary = static_rnn(cell, encoder_inputs, dtype=dtype, scope=scope)
        both.reuse_variables()
        return rnn_decoder(decoder_inputs, summary, cell, loop_function, scope)


def _check_projection(output_projection: Any, num_symbols: int) -> None:
    if output_projection is not None:
        for part, shape in zip(output_projection, ([None, num_symbols], [num_symbols])):
            convert_to_tensor(part).shape.assert_is_compatible_with(shape)


def _embedded(inputs: Any, shape: list[int], projection: Any, feed_previous: bool, update: bool) -> Any:
    """The embedded inputs of a decoder, and its loop function."""
    _check_projection(projection, shape[0])
    table = variables.get_variable("embedding", shape)
    feed = _extract_argmax_and_embed(table, projection, update) if feed_previous else None
    return [nn.embedding_lookup(table, ids) for ids in inputs], feed


def embedding_rnn_decoder(
    decoder_inputs: Any,
    initial_state: Any,
    cell: Any,
    num_symbols: int,
    embedding_size: int,
    output_projection: Any = None,
    feed_previous: bool = False,
    update_embedding_for_previous: bool = True,
    scope: Any = None,
) -> Any:
    shape, update = [num_symbols, embedding_size], update_embedding_for_previous
    with variables.variable_scope(scope or "embedding_rnn_decoder"):
        inputs, feed = _embedded(decoder_inputs, shape, output_projection, feed_previous, update)
        return rnn_decoder(inputs, initial_state, cell, feed)


def _either_way(feed_previous: Any, decode: Callable[[bool, bool], Any]) -> Any:
    """Calls `decode(feeds, updates the embedding)`; for a tensor, once in each branch."""
    if isinstance(feed_previous, bool):
        return decode(feed_previous, True)

    def branch(feeds: bool) -> Any:
        with _reusing(not feeds):
            return decode(feeds, False)

    outputs, state = control.cond(feed_previous, lambda: branch(True), lambda: branch(False), strict=True)
    return outputs, state


def _encode(cell: Any, inputs: Any, num_symbols: int, embedding_size: int, dtype: Any) -> Any:
    return static_rnn(EmbeddingWrapper(cell, num_symbols, embedding_size), inputs, dtype=dtype)


def _embedding_decoder(
    inputs: Any, summary: Any, cell: Any, num_symbols: int, size: int, projection: Any, feed_previous: Any
) -> Any:
    cell = OutputProjectionWrapper(cell, num_symbols) if projection is None else cell
    return _either_way(
        feed_previous,
        lambda *how: embedding_rnn_decoder(inputs, summary, cell, num_symbols, size, projection, *how),
    )


def embedding_rnn_seq2seq(
    encoder_inputs: Any,
    decoder_inputs: Any,
    cell: Any,
    num_encoder_symbols: int,
    num_decoder_symbols: int,
    embedding_size: int,
    output_projection: Any = None,
    feed_previous: Any = False,
    dtype: Any = None,
    scope: Any = None,
) -> Any:
    with variables.variable_scope(scope or "embedding_rnn_seq2seq", dtype=dtype) as opened:
        _, summary = _encode(
            copy.deepcopy(cell), encoder_inputs, num_encoder_symbols, embedding_size, opened.dtype
        )
        sizes = num_decoder_symbols, embedding_size
        return _embedding_decoder(decoder_inputs, summary, cell, *sizes, output_projection, feed_previous)


def embedding_tied_rnn_seq2seq(
    encoder_inputs: Any,
    decoder_inputs: Any,
    cell: Any,
    num_symbols: int,
    embedding_size: int,
    num_decoder_symbols: int | None = None,
    output_projection: Any = None,
    feed_previous: Any = False,
    dtype: Any = None,
    scope: Any = None,
) -> Any:
    with variables.variable_scope(scope or "embedding_tied_rnn_seq2seq", dtype=dtype) as opened:
        _check_projection(output_projection, num_symbols)
        table = variables.get_variable("embedding", [num_symbols, embedding_size])
        sources, targets = (
            [nn.embedding_lookup(table, x) for x in ids] for ids in (encoder_inputs, decoder_inputs)
        )
        if output_projection is None:
            cell = OutputProjectionWrapper(cell, num_decoder_symbols or num_symbols)

        def decode(feeds: bool, update: bool) -> Any:
            feed = _extract_argmax_and_embed(table, output_projection, update) if feeds else None
            return tied_rnn_seq2seq(sources, targets, cell, feed, opened.dtype)

        return _either_way(feed_previous, decode)


def _reader(memory: Any, num_heads: int) -> Callable[[Any], list[Any]]:
    """Makes the heads' variables, and returns the function from a state to what each head reads."""
    depth, heads = depth_of(memory.shape), []
    for head in range(num_heads):
        keys = math.tensordot(memory, variables.get_variable(f"AttnW_{head}", [1, 1, depth, depth])[0, 0], 1)
        heads.append((keys, variables.get_variable(f"AttnV_{head}", [depth])))

    def read(state: Any) -> list[Any]:
        reads = []
        for head, (keys, vector) in enumerate(heads):
            with variables.variable_scope(f"Attention_{head}"):
                query = _linear(nest.flatten(state), depth, True)
                weights = nn.softmax(math.reduce_sum(vector * math.tanh(keys + query[:, None]), 2))
                reads.append(math.reduce_sum(weights[:, :, None] * memory, 1))
        return reads

    return read


def attention_decoder(
    decoder_inputs: Any,
    initial_state: Any,
    attention_states: Any,
    cell: Any,
    output_size: Any = None,
    num_heads: int = 1,
    loop_function: Any = None,
    dtype: Any = None,
    scope: Any = None,
    initial_state_attention: bool = False,
) -> Any:
    if not decoder_inputs:
        raise ValueError("Must provide at least 1 input to attention decoder.")
    if num_heads < 1:
        raise ValueError("With less than 1 heads, use a non-attention decoder.")
    outputs: list[Any] = []
    state, depth = initial_state, depth_of(attention_states.shape)
    with variables.variable_scope(scope or "attention_decoder", dtype=dtype) as opened:
        read = _reader(attention_states, num_heads)
        if initial_state_attention:
            reads = read(state)
        else:
            reads = [array.zeros([size_of(decoder_inputs[0], 0), depth], opened.dtype)] * num_heads
        for given in decoder_inputs:
            if outputs:
                opened.reuse_variables()
            given = _step_input(given, outputs, loop_function)
            output, state = cell(_linear([given, *reads], depth_of(given.shape), True), state)
            with _reusing(initial_state_attention):
                reads = read(state)
            with variables.variable_scope("AttnOutputProjection"):
                outputs.append(_linear([output, *reads], output_size or cell.output_size, True))
    return outputs, state


def embedding_attention_decoder(
    decoder_inputs: Any,
    initial_state: Any,
    attention_states: Any,
    cell: Any,
    num_symbols: int,
    embedding_size: int,
    num_heads: int = 1,
    output_size: Any = None,
    output_projection: Any = None,
    feed_previous: bool = False,
    update_embedding_for_previous: bool = True,
    dtype: Any = None,
    scope: Any = None,
    initial_state_attention: bool = False,
) -> Any:
    shape, update = [num_symbols, embedding_size], update_embedding_for_previous
    with variables.variable_scope(scope or "embedding_attention_decoder", dtype=dtype):
        inputs, feed = _embedded(decoder_inputs, shape, output_projection, feed_previous, update)
        options = output_size, num_heads, feed, None, None, initial_state_attention
        return attention_decoder(inputs, initial_state, attention_states, cell, *options)


def embedding_attention_seq2seq(
    encoder_inputs: Any,
    decoder_inputs: Any,
    cell: Any,
    num_encoder_symbols: int,
    num_decoder_symbols: int,
    embedding_size: int,
    num_heads: int = 1,
    output_projection: Any = None,
    feed_previous: Any = False,
    dtype: Any = None,
    scope: Any = None,
    initial_state_attention: bool = False,
) -> Any:
    def decode(feeds: bool, update: bool) -> Any:
        sizes: Any = num_decoder_symbols, embedding_size, num_heads, None
        options: Any = output_projection, feeds, update, None, None, initial_state_attention
        return embedding_attention_decoder(decoder_inputs, summary, memory, cell, *sizes, *options)

    with variables.variable_scope(scope or "embedding_attention_seq2seq", dtype=dtype) as opened:
        encoded, summary = _encode(
            copy.deepcopy(cell), encoder_inputs, num_encoder_symbols, embedding_size, opened.dtype
        )
        memory = array.stack(encoded, 1)
        if output_projection is None:
            cell = OutputProjectionWrapper(cell, num_decoder_symbols)
        return _either_way(feed_previous, decode)


def one2many_rnn_seq2seq(
    encoder_inputs: Any,
    decoder_inputs_dict: Any,
    enc_cell: Any,
    dec_cells_dict: Any,
    num_encoder_symbols: int,
    num_decoder_symbols_dict: Any,
    embedding_size: int,
    feed_previous: Any = False,
    dtype: Any = None,
    scope: Any = None,
) -> Any:
    """One encoder and several decoders. Returns their outputs and their states, each by name."""
    if set(dec_cells_dict) != set(decoder_inputs_dict):
        raise ValueError("keys of dec_cells_dict != keys of decoder_inputs_dict")
    outputs, states = {}, {}
    with variables.variable_scope(scope or "one2many_rnn_seq2seq", dtype=dtype) as opened:
        _, summary = _encode(enc_cell, encoder_inputs, num_encoder_symbols, embedding_size, opened.dtype)
        for name, inputs in decoder_inputs_dict.items():
            with variables.variable_scope(f"one2many_decoder_{name}"):
                sizes = num_decoder_symbols_dict[name], embedding_size
                outputs[name], states[name] = _embedding_decoder(
                    inputs, summary, dec_cells_dict[name], *sizes, None, feed_previous
                )
    return outputs, states


def model_with_buckets(
    encoder_inputs: Any,
    decoder_inputs: Any,
    targets: Any,
    weights: Any,
    buckets: Any,
    seq2seq: Any,
    softmax_loss_function: Any = None,
    per_example_loss: bool = False,
    name: str | None = None,
) -> Any:
    """Builds `seq2seq` once for each (encoder steps, decoder steps) in `buckets`, with shared variables."""
    for role, given, side in (
        ("encoder_inputs", encoder_inputs, 0),
        ("targets", targets, 1),
        ("weights", weights, 1),
    ):
        if len(given) < buckets[-1][side]:
            raise ValueError(
                f"Length of {role} ({len(given)}) must be at least that of last bucket ({buckets[-1][side]})."
            )
    loss: Any = sequence_loss_by_example if per_example_loss else legacy_sequence_loss
    outputs: list[Any] = []
    losses = []
    with scopes.name_scope(name, "model_with_buckets"):
        for read, written in buckets:
            with _reusing(bool(outputs)):
                outputs.append(seq2seq(encoder_inputs[:read], decoder_inputs[:written])[0])
                losses.append(
                    loss(
                        outputs[-1],
                        targets[:written],
                        weights[:written],
                        softmax_loss_function=softmax_loss_function,
                    )
                )
    return outputs, losses

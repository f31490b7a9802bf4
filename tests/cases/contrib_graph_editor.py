"""contrib.graph_editor."""

import tensorflow as tf
from casekit import raises

REFERENCE = "tf1"
ge = tf.contrib.graph_editor


def small_graph():
    a, b = tf.constant(2.0, name="a"), tf.constant(3.0, name="b")
    with tf.name_scope("s"):
        c = tf.multiply(a, b, name="c")
        d = tf.square(c, name="d")
    with tf.control_dependencies([c]):
        e = tf.subtract(d, b, name="e")
    return a, b, c, d, e


def names(items):
    return sorted(item.name for item in items)


def case_selecting():
    (a, _, c, d, e), graph = small_graph(), tf.get_default_graph()
    view = ge.sgv_scope("s", graph)
    found = [
        ge.get_backward_walk_ops([e], stop_at_ts=[c]),
        ge.get_forward_walk_ops(a.op, inclusive=False, within_ops=[a.op, c.op, d.op]),
        ge.get_walks_intersection_ops([a], [d]),
        ge.get_walks_union_ops([d.op], [c.op]),
        ge.get_within_boundary_ops(graph, [a.op], [c.op]),
        ge.get_ops_ios(c.op, control_ios=ge.ControlOutputs(graph)),
        ge.filter_ts_from_regex([e.op], "^s/"),
        ge.select_ops("^s/", a.op, graph=graph),
        ge.sgv(c.op, e).inputs,
        view.inputs,
        view.outputs,
        view.consumers(),
    ]
    return [names(x) for x in found], raises(ge.select_ops, "s"), raises(ge.make_list_of_op, [a])


def case_copying():
    a, b, c, d, e = small_graph()
    ten = tf.constant(10.0)
    replaced = ge.graph_replace({"e": e, "b": b}, {a: ten})
    view, info = ge.copy(ge.sgv(c.op, d.op), dst_scope="t", src_scope="s")
    _, kept = ge.copy_with_input_replacements(ge.sgv([d.op, e.op]), {})
    ge.reroute_ts([ten], [c], can_modify=list(kept._transformed_ops.values()))
    fetches = [replaced, tf.gradients(replaced["e"], ten), info.transformed(d), kept.transformed(e), e]
    shown = (
        replaced["e"].name,
        names(view.ops),
        info.original(view.outputs[0]).name,
    )
    return (
        shown,
        tf.Session().run(fetches, dict(zip(info.transformed(c).op.inputs, [4.0, 5.0]))),
        raises(ge.graph_replace, c, {d: ten}),
    )


def case_rewiring():
    found = []
    for edit in [
        lambda a, b, c, d, e: ge.swap_ts([b], [d], can_modify=[e.op]),
        lambda a, b, c, d, e: ge.bypass(ge.sgv(d.op)),
        lambda a, b, c, d, e: ge.connect(ge.sgv(a.op), ge.sgv(d.op)),
        lambda a, b, c, d, e: ge.reroute_outputs(ge.sgv(a.op), ge.sgv(d.op)),
        lambda a, b, c, d, e: ge.reroute_inputs(ge.sgv(tf.negative(b).op), ge.sgv(d.op)),
        lambda a, b, c, d, e: ge.detach_control_inputs(e.op),
        lambda a, b, c, d, e: ge.add_control_inputs(e.op, [a.op]),
    ]:
        with tf.Graph().as_default():
            tensors = small_graph()
            edit(*tensors)
            found.append([tf.Session().run(tensors[-1]), names(tensors[-1].op.control_inputs)])
    return found, raises(ge.reroute_ts, tf.constant(1), tf.constant(1.0))

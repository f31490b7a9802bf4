"""tf.summary, its writers, tf.contrib.summary, the projector and timelines."""

import glob
import json
import warnings

import numpy as np
import tensorflow as tf
from casekit import raises, tolerance
from tensorflow.contrib.tensorboard.plugins import projector
from tensorflow.python.client import timeline
from tensorflow.python.eager import context
from tensorflow.python.ops import summary_ops_v2

REFERENCE = "tf1"

S, C = tf.summary, tf.contrib.summary


def run(fetches):
    with tf.Session() as sess:
        return sess.run(fetches)


def values(summary):
    return tf.Summary.FromString(run(summary)).value


def events(folder):
    return [
        e
        for path in sorted(glob.glob(folder + "/events.out.tfevents.*"))
        for e in tf.train.summary_iterator(path)
    ]


def logged(folder):
    return sorted(
        (e.step, v.tag, v.WhichOneof("value"), v.simple_value)
        for e in events(folder)
        for v in e.summary.value
    )


def case_nodes_tags_and_collections():
    with tf.name_scope("outer"):
        S.scalar("/a b", 1, family="f")
        S.histogram("h", [1.0], collections=["other"])
        S.image("i", tf.zeros([1, 1, 1, 1]), max_outputs=1)
    S.audio("s", [[0.5]], 8000)
    S.text("t", tf.constant("x"))
    merged = [
        S.merge_all(),
        S.merge_all(scope="outer", name="x y"),
        S.merge(tf.get_collection("other"), ["k"]),
    ]
    nodes = [(op.name, op.type) for op in tf.get_default_graph().get_operations()]
    return (
        nodes,
        [[v.tag for v in values(m)] for m in merged],
        len(tf.get_collection("k")),
        merged[0].shape.as_list(),
    )


@tolerance(0)
def case_serialized_bytes():
    summaries = [
        S.scalar("a", np.float64(1e300)),
        S.scalar("b", np.int64(-3)),
        S.scalar("c", np.float16(0.1)),
    ]
    summaries += [
        S.audio("d", [[0.5, -2.0, 1.0, 2.5 / 32768]], 8000),
        S.audio("e", tf.ones([2, 1, 2]) / 3, 100.6, 1),
    ]
    summaries += [S.text("f", tf.constant([["<b>", "é"]])), S.tensor_summary("g", 1.0)]
    summaries += [S.tensor_summary("h", [[True], [False]], "about", display_name="H", family="x")]
    summaries += [
        tf.raw_ops.TensorSummary(tensor=[1]),
        tf.raw_ops.ScalarSummary(tags=["p", "q"], values=[1, 2]),
    ]
    return run(summaries)


@tolerance(1e-12)
def case_histograms():
    samples = [
        np.zeros(0),
        [0, 1, 1],
        [1e30, -1e30, 1e-13, -1e-12],
        np.float16([0.1, 2]),
        np.int64([2**53, 7]),
    ]
    samples.append(np.random.RandomState(0).randn(4, 5).astype(np.float32))
    samples = [tf.constant(sample) for sample in samples] + [np.array([0.1, 1 / 3])]
    found = [values(S.histogram("h", sample))[0].histo for sample in samples]
    return [(h.min, h.max, h.num, h.sum, h.sum_squares, list(h.bucket_limit), list(h.bucket)) for h in found]


def case_images():
    noise = np.random.RandomState(0).randn(2, 2, 3, 4)
    holed = noise[..., :3].astype(np.float32)
    holed[0, 0, 0, 1], holed[1, 1, 1, 0] = np.nan, np.inf
    batches = [
        noise,
        holed,
        np.abs(noise[..., :1]).astype(np.float16),
        np.full([1, 1, 2, 1], 1e-7, np.float32),
    ]
    batches.append((noise * 20 + 100).astype(np.uint8))
    batches = [tf.constant(batch) for batch in batches] + batches[-1:]
    found = values(S.merge([S.image("i", batch) for batch in batches]))
    pixels = run([tf.image.decode_png(v.image.encoded_image_string) for v in found])
    return pixels, [(v.tag, v.image.height, v.image.width, v.image.colorspace) for v in found]


def case_bad_summaries():
    twice = S.scalar("a", 1.0)
    late = [
        S.scalar("a", [1.0]),
        S.histogram("h", [np.inf]),
        S.histogram("h", [np.nan, 1.0]),
        S.merge([b"zzz"]),
    ]
    late += [
        S.image("i", tf.zeros([1, 1, 1, 2])),
        S.image("i", tf.zeros([1, 0, 1, 1])),
        S.merge([twice, twice]),
    ]
    late += [S.audio("s", tf.zeros([2]), 8), S.audio("s", tf.zeros([1, 2]), 0)]
    early = [
        (S.scalar, "a", True),
        (S.scalar, None, 1.0),
        (S.image, "i", tf.zeros([1, 1, 1, 1]), 0),
        (S.merge, []),
    ]
    early += [
        (S.text, "t", tf.constant(1)),
        (S.merge, [None]),
        (S.get_summary_description, twice.op.node_def),
    ]
    return [raises(run, summary) for summary in late], [raises(*call) for call in early]


def case_summary_description():
    node = tf.raw_ops.TensorSummary(tensor=1, description='{"typeHint": "scalar"}').op.node_def
    return S.get_summary_description(node).type_hint


def case_file_writer():
    text = run(S.text("t", tf.constant("a")))
    tf.Variable(1.0, name="v")
    with S.FileWriter("a b/é", tf.get_default_graph(), filename_suffix=".x") as writer:
        writer.add_summary(text, np.int64(1))
        writer.add_summary(tf.Summary.FromString(text), np.array([2.5]))
        writer.add_summary(b"")
        writer.add_run_metadata(tf.RunMetadata(), "step", 3)
        writer.add_session_log(tf.SessionLog(status=tf.SessionLog.START), 4)
        writer.add_event(tf.Event(step=5))
        errors = [raises(writer.add_run_metadata, tf.RunMetadata(), "step"), raises(writer.add_graph, 1)]
        errors += [raises(writer.add_meta_graph, tf.GraphDef()), raises(writer.add_summary, None)]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        writer.add_summary(text, 9)
    found = events("a b/é")
    meta = tf.MetaGraphDef.FromString(found[2].meta_graph_def)
    return (
        [(e.step, e.WhichOneof("what"), [v.HasField("metadata") for v in e.summary.value]) for e in found],
        [(n.name, "_output_shapes" in n.attr) for n in tf.GraphDef.FromString(found[1].graph_def).node],
        (
            len(meta.graph_def.node),
            sorted(meta.collection_def),
            [op.name for op in meta.meta_info_def.stripped_op_list.op],
        ),
        (errors, len(caught), writer.get_logdir(), len(glob.glob("a b/é/*.x"))),
    )


def case_writer_cache_and_session_writer():
    cached = S.FileWriterCache.get("cached")
    same = cached is S.FileWriterCache.get("cached")
    S.FileWriterCache.clear()
    with tf.Session() as sess:
        with C.create_file_writer("shared").as_default(), C.always_record_summaries():
            write = C.scalar("op", 1.0, step=1)
        with S.FileWriter("shared", session=sess) as writer:
            writer.add_summary(sess.run(S.scalar("python", 2.0)), 2)
            sess.run(write)
    return (
        same,
        [e.WhichOneof("what") for e in events("cached")],
        logged("shared"),
        len(glob.glob("shared/*")),
    )


def case_resource_writer_queue_and_life():
    writer = C.create_file_writer("logs", max_queue=1, flush_millis=10**6)
    with writer.as_default(), C.always_record_summaries(), tf.name_scope("outer"):
        write = C.scalar("x", 2.0, family="f", step=3)
    with tf.Session() as sess:
        errors, counts = [raises(sess.run, write)], []
        sess.run([writer.init(), writer.init()])
        for op in (write, write, write, writer.flush(), write, writer.close()):
            sess.run(op)
            counts.append(len(events("logs")))
        errors += [raises(sess.run, writer.flush()), raises(C.initialize)]
    return errors, counts, logged("logs"), C.scalar("none", 1.0).type, C.eval_dir("a", "b")


def case_recording_conditions_and_kinds():
    step = tf.train.get_or_create_global_step()
    with C.create_file_writer("logs").as_default(), tf.Session() as sess:
        C.scalar("off_by_default", 1.0)
        with C.record_summaries_every_n_global_steps(2), tf.name_scope("outer"):
            C.histogram("h", [1.0, 2.0])
            C.scalar("step", step)
            summary_ops_v2.write_raw_pb(S.scalar("raw", 4.0), step)
        sess.run(tf.global_variables_initializer())
        C.initialize(tf.get_default_graph())
        written = []
        for _ in range(3):
            written.append(sess.run(C.all_summary_ops()))
            sess.run(step.assign_add(1))
        sess.run(C.flush())
    return written, logged("logs"), events("logs")[1].WhichOneof("what")


def case_eager_summaries():
    with context.eager_mode():
        writer = summary_ops_v2.create_file_writer_v2("logs")
        results = [summary_ops_v2.write("no_writer", 1.0, 0)]
        with writer.as_default():
            results += [C.scalar("off", 1.0, step=1), summary_ops_v2.write("on", 1.0, 1)]
            errors = [raises(summary_ops_v2.write, "no_step", 1.0)]
            with C.always_record_summaries():
                results += [
                    C.scalar("a", 1.0, step=2),
                    C.scalar("a", 2.0, step=3),
                    C.generic("g", [1], step=4),
                ]
                C.graph(tf.GraphDef(version=1), 5)
        seen = logged("logs"), events("logs")[-1].graph_def, [bool(result) for result in results]
        writer.close()
        writer.close()
        errors += [
            raises(f)
            for f in (writer.init, writer.set_as_default, S.merge_all, C.summary_writer_initializer_op)
        ]
        return seen, errors, raises(S.FileWriter, "x"), C.all_summary_ops(), S.scalar("v1", 1.0).numpy()


def case_projector():
    config = projector.ProjectorConfig(model_checkpoint_path="m")
    embedding = config.embeddings.add(tensor_name="e:0", metadata_path='a "b".tsv')
    embedding.sprite.single_image_dim.extend([28, 28])
    with S.FileWriter("logs") as writer:
        projector.visualize_embeddings(writer, config)
    return tf.gfile.GFile("logs/projector_config.pbtxt").read(), config.SerializeToString()


def case_timeline():
    stats = tf.RunMetadata().step_stats
    nodes = stats.dev_stats.add(device="/cpu:0").node_stats
    for name, label, start in [("a", "Const()", 10), ("b", "Neg(a)", 12), ("c", "Add(a, b)", 30)]:
        node = nodes.add(
            node_name=name, timeline_label=name + " = " + label, all_start_micros=start, all_end_rel_micros=5
        )
        held = node.output.add().tensor_description.allocation_description
        held.allocator_name, held.requested_bytes = "cpu", 8
    trace = json.loads(timeline.Timeline(stats).generate_chrome_trace_format())["traceEvents"]
    peak = timeline.Timeline(stats).analyze_step_stats().allocator_maximums["cpu"]
    return sorted(json.dumps(event, sort_keys=True) for event in trace), peak.num_bytes, sorted(peak.tensors)

"""Savers, the bytes that they write, the state file, and ways to start from a checkpoint."""

import contextlib
import hashlib
import io
import os

import numpy as np
import tensorflow as tf
from casekit import raises

REFERENCE = "tf1"
DTYPES = "float16 float32 float64 int8 int16 int32 int64 uint8 uint16 bool complex64 complex128".split()


def started():
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return sess


def contents(prefix):
    reader = tf.train.load_checkpoint(prefix)
    return {name: np.asarray(reader.get_tensor(name)) for name in reader.get_variable_to_shape_map()}


def digests(folder):
    found = {}
    for name in os.listdir(folder):
        with open(os.path.join(folder, name), "rb") as file:
            found[name] = hashlib.sha256(file.read()).hexdigest()
    return found


def checkpoint_of(**values):
    with tf.Graph().as_default():
        for name in sorted(values):
            tf.Variable(values[name], name=name)
        return tf.train.Saver().save(started(), "./model", write_meta_graph=False)


def mixed_variables():
    for dtype in DTYPES:
        tf.Variable((np.arange(6).reshape(2, 3) * 41).astype(dtype), name=dtype)
    tf.Variable([b"", b"\x00\xff", b"x" * 300], name="words")
    tf.Variable(7, name="scalar", use_resource=True)
    for axis in (0, 1):
        start = np.arange(200 * 3, dtype=np.float32).reshape((200, 3) if axis == 0 else (3, 200))
        tf.get_variable(
            "split_%d" % axis, initializer=tf.constant(start), partitioner=tf.fixed_size_partitioner(3, axis)
        )


def case_bundle_bytes():
    mixed_variables()
    tf.Variable(np.zeros((0, 2), np.float32), name="empty")
    tf.Variable(tf.cast([1.5, -2.0], tf.bfloat16), name="brain")
    with tf.device("/cpu:0"):
        tf.Variable([1.0], name="elsewhere")
    sess, result = started(), {}
    for folder, sharded in (("plain", False), ("sharded", True)):
        os.mkdir(folder)
        tf.train.Saver(sharded=sharded).save(sess, folder + "/m", write_meta_graph=False, write_state=False)
        result[folder] = digests(folder)
    return result


def case_bundle_index_of_several_blocks():
    names = ["%s/%04d" % (hashlib.sha256(b"%d" % n).hexdigest() * 12, n) for n in range(800)]
    value = tf.constant([1, 2])
    tf.Session().run(
        tf.raw_ops.SaveV2(
            prefix="out/m", tensor_names=names, shape_and_slices=[""] * 800, tensors=[value] * 800
        )
    )
    return digests("out"), len(tf.train.list_variables("out/m")), tf.train.load_variable("out/m", max(names))


def case_v1_format_bytes_and_values():
    mixed_variables()
    os.mkdir("out")
    saver = tf.train.Saver(write_version=1)
    path = saver.save(started(), "out/m", write_meta_graph=False, write_state=False)
    wanted = [v for v in tf.global_variables() if not v.name.startswith("split")]
    with tf.Session() as sess:
        saver.restore(sess, path)
        return (
            digests("out"),
            sess.run(wanted),
            [part.sum() for part in sess.run(tf.global_variables("split"))],
        )


def case_v1_restore_ops_read_slices():
    with tf.Session() as sess:
        sess.run(tf.raw_ops.Save(filename="./old", tensor_names=["a"], data=[np.arange(12.0).reshape(3, 4)]))
        whole = tf.raw_ops.Restore(file_pattern="./old", tensor_name="a", dt=tf.float64)
        part = tf.raw_ops.RestoreSlice(
            file_pattern="./o*d", tensor_name="a", shape_and_slice="3 4 -:1,2", dt=tf.float64
        )
        return sess.run([whole, part]), part.shape.as_list()


def case_saver_nodes():
    result = []
    for options in (
        {},
        {"sharded": True, "reshape": True, "name": "mine"},
        {"write_version": 1, "sharded": True},
    ):
        with tf.Graph().as_default() as graph:
            tf.Variable([1.0], name="b")
            with tf.device("/gpu:0"):
                tf.Variable([1.0], name="a", use_resource=True)
            tf.get_variable("p", [4, 2], partitioner=tf.fixed_size_partitioner(2))
            before = len(graph.get_operations())
            saver = tf.train.Saver(**options)
            nodes = [
                (op.name, op.type, op.device, [t.name for t in op.inputs]) for op in graph.get_operations()
            ]
            result.append(
                (
                    nodes[before:],
                    [each and each.SerializeToString() for each in (saver.saver_def, saver.to_proto("save"))],
                )
            )
    return result


def case_state_file():
    tf.Variable(1.0)
    sess, saver = started(), tf.train.Saver(max_to_keep=2, pad_step_number=True)
    for step in (1, 2, np.int64(2), tf.constant(3)):
        saver.save(sess, "run/m", step, latest_filename="latest", write_meta_graph=False)
    with open("run/latest") as file:
        text = file.read()
    again = tf.train.Saver(max_to_keep=2)
    again.recover_last_checkpoints(saver.last_checkpoints + ["run/absent"])
    again.save(sess, "run/n", write_meta_graph=False)
    found = [tf.train.latest_checkpoint("run"), tf.train.latest_checkpoint("run", "latest")]
    seen = list(tf.train.checkpoints_iterator("run", timeout=0))
    tf.train.remove_checkpoint("run/n")
    return (
        text,
        found,
        seen,
        sorted(os.listdir("run")),
        tf.train.latest_checkpoint("run"),
        raises(saver.save, sess, "run/checkpoint"),
    )


def case_generated_state():
    proto = tf.train.generate_checkpoint_state_proto
    states = (
        proto("run", "run/b", ["run/a"]),
        proto("/run", "/run/b"),
        proto("run", "/other/b", ["/other/b"], [2.0], 1.0),
    )
    return [
        [(field.name, str(value)) for field, value in state.ListFields() if "all" not in field.name]
        + list(state.all_model_checkpoint_paths)
        + list(state.all_model_checkpoint_timestamps)
        for state in states
    ], raises(proto, "run", "run/b", ["run/a"], [1.0])


def case_custom_saveable_in_the_collection():
    from tensorflow.python.training.saver import BaseSaverBuilder

    class Doubled(BaseSaverBuilder.SaveableObject):
        def __init__(self, variable):
            super().__init__(variable, [BaseSaverBuilder.SaveSpec(variable * 2, "", "doubled")], "doubled")

        def restore(self, tensors, shapes):
            return self.op.assign(tensors[0] / 2)

    hidden = tf.Variable(3.0, collections=[])
    tf.add_to_collection(tf.GraphKeys.SAVEABLE_OBJECTS, Doubled(hidden))
    saver = tf.train.Saver(defer_build=True)
    tf.Variable(1, name="late")
    saver.build()
    sess, fresh = started(), tf.Session()
    sess.run(hidden.initializer)
    saver.restore(fresh, saver.save(sess, "./m", write_meta_graph=False))
    return contents("m"), fresh.run(hidden)


def case_variable_whose_shape_changed():
    grown = tf.Variable([1.0], name="grown")
    sess, saver = started(), tf.train.Saver()
    sess.run(tf.assign(grown, [1.0, 2.0], validate_shape=False))
    saver.restore(sess, saver.save(sess, "./m"))
    return sess.run(grown), raises(saver.restore, started(), "./m")


def case_repeated_saves_describe_the_graph_as_it_is():
    tf.Variable(1.0)
    sess, saver, seen = started(), tf.train.Saver(), []
    x = tf.placeholder(tf.float32, name="x")
    for change in (
        lambda: None,
        lambda: x.set_shape([2]),
        lambda: tf.add_to_collection("inputs", x),
        lambda: -x,
    ):
        change()
        with open(saver.save(sess, "./m") + ".meta", "rb") as file:
            meta = tf.MetaGraphDef.FromString(file.read())
        last = meta.graph_def.node[-1]
        seen.append(
            (last.name, len(last.attr["_output_shapes"].list.shape[0].dim), sorted(meta.collection_def))
        )
    return seen


def case_swapping_saver():
    weights = tf.get_variable(
        "w", initializer=tf.constant([1.0, 2.0]), partitioner=tf.fixed_size_partitioner(2)
    )
    bias = tf.Variable(1.0, name="b", use_resource=True)
    optimizer = tf.contrib.opt.MovingAverageOptimizer(tf.train.GradientDescentOptimizer(1.0), 0.5)
    early = raises(optimizer.swapping_saver)
    step = optimizer.minimize(tf.reduce_sum(weights) + bias)
    sess = started()
    sess.run(step)
    return (
        contents(optimizer.swapping_saver().save(sess, "./m")),
        early,
        raises(optimizer.swapping_saver, [bias]),
    )


def case_init_from_checkpoint_forms():
    table = np.arange(8, dtype=np.float32).reshape(4, 2)
    path = checkpoint_of(**{"top": [1.0], "old/table": table, "old/deep/b": [2.0]})
    with tf.variable_scope("new", initializer=tf.zeros_initializer(), use_resource=True):
        tf.get_variable("table", [4, 2], partitioner=tf.fixed_size_partitioner(2))
        tf.get_variable("deep/b", [1])
    listed = tf.get_variable("listed", [4, 2], partitioner=tf.fixed_size_partitioner(2, 1))
    tf.get_variable("named", [4, 2], partitioner=tf.fixed_size_partitioner(4))
    tf.get_variable("root/top", [1])
    for mapping in ({"old/": "new/", "/": "root/"}, {"old/table": list(listed)}, {"old/table": "named"}):
        tf.train.init_from_checkpoint(".", mapping)
    wrong = {"absent": "root/top"}, {"old/table": "root/top"}, {"old": "new/"}, {"none/": "new/"}
    return started().run(tf.global_variables()), [
        raises(tf.train.init_from_checkpoint, path, each) for each in wrong
    ]


def case_warm_start_with_vocabularies():
    matrix = np.arange(9, dtype=np.float32).reshape(3, 3)
    path = checkpoint_of(rows=matrix, columns=matrix, before=[5.0], frozen=[6.0])
    for name, words in (("old.txt", "ant\nbee\ncat\n"), ("new.txt", "cat\r\ndog\r\nant\r\nbee")):
        with open(name, "w") as file:
            file.write(words)
    tf.get_variable("rows", [5, 3], partitioner=tf.fixed_size_partitioner(2))
    tf.get_variable("columns", [3, 5], use_resource=True)
    tf.Variable([0.0], name="after")
    tf.Variable([0.0], name="frozen", trainable=False)
    vocabularies = {
        "rows": tf.train.VocabInfo("new.txt", 4, 1, "old.txt", 2, tf.ones_initializer()),
        "columns": tf.train.VocabInfo("new.txt", 4, 1, "old.txt", axis=1),
    }
    tf.train.warm_start(path, ".*", vocabularies, {"after": "before"})
    values = started().run(tf.global_variables())
    errors = [
        raises(tf.train.warm_start, path, ["frozen"], None, {"typo": "before"}),
        raises(tf.train.warm_start, path, "after"),
        raises(tf.train.VocabInfo, "a", 1, 0, "b", axis=2),
    ]
    return values, errors


def case_inspect_checkpoint():
    from tensorflow.python.tools.inspect_checkpoint import print_tensors_in_checkpoint_file

    path, printed = checkpoint_of(a=[1.0, 2.0], b=3), io.StringIO()
    with contextlib.redirect_stdout(printed):
        for arguments in (("", False), ("a", False), ("", True), ("", False, True, "a")):
            print_tensors_in_checkpoint_file(path, *arguments)
    return printed.getvalue()


def case_eager_saver():
    from tensorflow.python.eager import context

    with context.eager_mode():
        first, second = tf.Variable([1.0, 2.0], name="v"), tf.Variable([[0.0, 0.0]], name="v")
        path = tf.train.Saver([first]).save(None, "./m", tf.Variable(4))
        misfit = raises(tf.train.Saver([second]).restore, None, path)
        tf.train.Saver([second], reshape=True).restore(None, path)
        return path, second.numpy(), misfit, sorted(os.listdir(".")), raises(tf.train.Saver)

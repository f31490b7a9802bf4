"""Files of TF 1.x: checkpoints, graphs, SavedModels and event logs, written here or by TensorFlow."""

import glob
import os
import shutil

import casekit
import numpy as np
import tensorflow as tf

REFERENCE = "tf1"


def data(*shape, seed=0):
    return np.random.RandomState(seed).uniform(-1, 1, shape).astype(np.float32)


def recorded(name):
    """Returns the path of a file that TensorFlow 1.15 wrote; see data/make.py."""
    return os.path.join(casekit.DATA, "tf1", name)


def started(config=None):
    sess = tf.Session(config=config)
    sess.run(tf.global_variables_initializer())
    return sess


def checkpoint_of(**values):
    """Saves the values as variables of a graph of their own and returns the prefix."""
    with tf.Graph().as_default():
        for name in sorted(values):
            tf.Variable(values[name], name=name)
        return tf.train.Saver().save(started(), "./model")


def contents(prefix):
    reader = tf.train.NewCheckpointReader(prefix)
    return {name: np.asarray(reader.get_tensor(name)) for name in reader.get_variable_to_shape_map()}


def files(folder="."):
    found = [os.path.join(root, name) for root, _, names in os.walk(folder) for name in names]
    return sorted(os.path.relpath(path, folder) for path in found)


def read_graph(path):
    with tf.gfile.GFile(path, "rb") as file:
        return tf.GraphDef.FromString(file.read())


def logged(folder):
    """Returns (step, value) for each summary value in the folder's event files."""
    events = [
        e for path in sorted(glob.glob(folder + "/*tfevents*")) for e in tf.train.summary_iterator(path)
    ]
    return [(event.step, value) for event in events for value in event.summary.value]


def affine():
    x = tf.placeholder(tf.float32, [None, 2], "x")
    return x, tf.add(tf.matmul(x, tf.Variable(data(2, 1), name="w")), tf.Variable([0.5], name="b"), "y")


def case_saver_restores_without_an_initializer():
    variables = [
        tf.Variable(data(2, 2), name="w"),
        tf.Variable(3, name="n", use_resource=True),
        tf.Variable("hi", name="s"),
    ]
    saver = tf.train.Saver()
    with started() as sess:
        sess.run(variables[1].assign_add(4))
        path = saver.save(sess, "run/model.ckpt", global_step=5)
    with tf.Session() as sess:
        saver.restore(sess, tf.train.latest_checkpoint("run"))
        return path, files("run"), sess.run(variables), tf.train.latest_checkpoint("elsewhere")


def case_saver_max_to_keep_and_the_state_file():
    step = tf.train.get_or_create_global_step()
    saver = tf.train.Saver(max_to_keep=2, save_relative_paths=True)
    with started() as sess:
        for _ in range(4):
            sess.run(tf.assign_add(step, 10))
            saver.save(sess, "run/m", step, write_meta_graph=False)
    state = tf.train.get_checkpoint_state("run")
    with open("run/checkpoint") as file:
        return (
            files("run"),
            saver.last_checkpoints,
            list(state.all_model_checkpoint_paths),
            file.read(),
        )


def case_saver_sharded_over_two_devices():
    config = tf.ConfigProto(device_count={"CPU": 2})
    for i in range(2):
        with tf.device("/cpu:%d" % i):
            tf.Variable([i, i + 5], name="part%d" % i)
    saver = tf.train.Saver(sharded=True, restore_sequentially=True)
    os.mkdir("out")
    path = saver.save(started(config), "out/model")
    with tf.Session(config=config) as sess:
        saver.restore(sess, path)
        return files("out"), sess.run(tf.global_variables())


def case_saver_var_list_dict_renames():
    path = checkpoint_of(old_name=[1.0, 2.0], unused=9)
    new, untouched = tf.Variable([0.0, 0.0], name="new_name"), tf.Variable(5.0, name="untouched")
    with started() as sess:
        tf.train.Saver({"old_name": new}).restore(sess, path)
        return sess.run([new, untouched]), contents(tf.train.Saver({"third/name": new}).save(sess, "./again"))


def case_saver_repartitions_a_variable():
    with tf.Graph().as_default():
        start = tf.constant(data(5, 2))
        tf.get_variable("table", initializer=start, partitioner=tf.fixed_size_partitioner(2))
        path = tf.train.Saver().save(started(), "./model")
    table = tf.get_variable("table", [5, 2], partitioner=tf.fixed_size_partitioner(3), use_resource=True)
    with tf.Session() as sess:
        tf.train.Saver().restore(sess, path)
        return {part.name: sess.run(part) for part in table}, tf.train.list_variables(path)


def case_saver_restore_of_a_checkpoint_that_does_not_fit():
    path, sess = checkpoint_of(w=data(2, 3)), tf.Session()

    def attempt(name, value, **options):
        variable = tf.Variable(value)
        tf.train.Saver({name: variable}, **options).restore(sess, path)
        return sess.run(variable)

    misfits = (("absent", data(2, 3)), ("w", data(3, 2)), ("w", np.zeros((2, 3))))
    return [casekit.raises(attempt, *misfit) for misfit in misfits], attempt("w", data(6), reshape=True)


def case_saver_restore_of_damaged_files():
    w, errors = tf.Variable(data(64), name="w"), []
    for suffix, damage in (
        (".data-00000-of-00001", lambda raw: raw[:100]),
        (".data-00000-of-00001", lambda raw: raw[:9] + bytes([raw[9] ^ 1]) + raw[10:]),
        (".index", lambda raw: raw[:20]),
    ):
        path = checkpoint_of(w=data(64))
        with open(path + suffix, "rb") as file:
            raw = file.read()
        with open(path + suffix, "wb") as file:
            file.write(damage(raw))
        errors.append(casekit.raises(tf.train.Saver([w]).restore, tf.Session(), path))
    return errors


def case_saver_misuse():
    errors = [casekit.raises(tf.train.Saver), casekit.raises(tf.train.Saver, [tf.constant(1.0)])]
    tf.Variable(1.0)
    saver, sess = tf.train.Saver(), tf.Session()
    errors += [casekit.raises(saver.restore, sess, path) for path in (None, "./nothing")]
    return errors, casekit.raises(saver.save, sess, "./uninitialised")


def case_saver_writes_the_bytes_tensorflow_writes():
    """Stands for "TensorFlow can read the checkpoint", which one process cannot try."""
    path = checkpoint_of(a=np.float32([1, -2]), b=np.int64(3), c=["xy", ""])
    with open(path + ".data-00000-of-00001", "rb") as values, open(path + ".index", "rb") as index:
        return values.read(), index.read()


def case_saveable_dictionary_groups_slices():
    from tensorflow.python.training.saving.saveable_object_util import op_list_to_dict

    tf.get_variable("plain", [1])
    tf.get_variable("resource", [1], use_resource=True)
    tf.get_variable("split", [4], partitioner=tf.fixed_size_partitioner(2))
    grouped = op_list_to_dict(tf.global_variables())
    return (
        sorted(grouped),
        sorted(v.name for v in grouped["split"]),
        casekit.raises(op_list_to_dict, 3),
    )


def case_checkpoint_reader():
    path = checkpoint_of(w=data(2, 3), step=np.int64(4))
    reader = tf.train.NewCheckpointReader(path)
    dtypes = {name: dtype.name for name, dtype in reader.get_variable_to_dtype_map().items()}
    errors = (
        casekit.raises(reader.get_tensor, "v"),
        casekit.raises(tf.train.NewCheckpointReader, "./absent"),
    )
    return (
        reader.get_variable_to_shape_map(),
        dtypes,
        reader.has_tensor("v"),
        tf.train.load_variable(".", "w"),
        errors,
    )


def case_init_from_checkpoint_maps_scopes():
    path = checkpoint_of(**{"bert/a": data(2), "bert/deep/b": data(3), "head": 4.0})
    with tf.variable_scope("encoder", initializer=tf.zeros_initializer()):
        variables = [tf.get_variable("a", [2]), tf.get_variable("deep/b", [3])]
    variables += [tf.Variable(0.0, name="classifier"), tf.Variable(-1.0, name="fresh")]
    tf.train.init_from_checkpoint(path, {"bert/": "encoder/", "head": variables[2]})
    return started().run(variables), casekit.raises(
        tf.train.init_from_checkpoint, path, {"head": "encoder/a"}
    )


def case_object_checkpoint_resumes_training_in_graph_mode():
    history = []
    for _ in range(3):
        with tf.Graph().as_default(), tf.Session() as sess:
            w, optimizer = tf.Variable([1.0, -1.0], use_resource=True), tf.train.AdamOptimizer(0.1)
            root = tf.train.Checkpoint(w=w, optimizer=optimizer, step=tf.train.get_or_create_global_step())
            train = optimizer.minimize(tf.reduce_sum((w - 3.0) ** 2), root.step)
            latest = tf.train.latest_checkpoint("run")
            status = root.restore(latest)
            status.initialize_or_restore(sess)
            consumed = (
                status.assert_consumed() is status if latest else casekit.raises(status.assert_consumed)
            )
            for _ in range(2):
                sess.run(train)
            history.append(
                (consumed, root.save("run/ckpt", sess), sess.run([w, root.step, root.save_counter]))
            )
    return history, tf.train.list_variables("run")


def case_object_checkpoint_reports_what_is_left_over():
    a, b = tf.Variable(1.0), tf.Variable(2.0)
    path = tf.train.Checkpoint(a=a, b=b).save("./ckpt", started())
    target = tf.Variable(0.0)
    status = tf.train.Checkpoint(b=target).restore(path)
    status.assert_existing_objects_matched()
    with tf.Session() as sess:
        status.run_restore_ops(sess)
        return sess.run(target), casekit.raises(status.assert_consumed)


def case_graph_def_describes_nodes():
    with tf.name_scope("block"), tf.device("/cpu:0"):
        x = tf.placeholder(tf.float32, [None, 2], "x")
        product = tf.matmul(x, tf.constant([[1.0, 2.0]], name="k"), transpose_b=True)
        with tf.control_dependencies([x]):
            tf.identity(tf.nn.top_k(product, name="top").indices, "out")
    nodes = {node.name: node for node in tf.get_default_graph().as_graph_def().node}
    shape = [dim.size for dim in nodes["block/x"].attr["shape"].shape.dim]
    details = (
        shape,
        nodes["block/MatMul"].attr["transpose_b"].b,
        tf.make_ndarray(nodes["block/k"].attr["value"].tensor),
    )
    return {name: (node.op, list(node.input), node.device) for name, node in nodes.items()}, details


def case_import_graph_def_with_input_map():
    with tf.Graph().as_default() as source:
        tf.multiply(tf.sin(tf.placeholder(tf.float32, [None], "x")), 3.0, "y")
    graph_def, mine = source.as_graph_def(), tf.constant([0.5, 1.0])
    (once,) = tf.import_graph_def(graph_def, {"x:0": mine}, ["y:0"])
    twice, op = tf.import_graph_def(graph_def, {"x:0": once}, ["y:0", "Sin"])
    values = tf.Session().run([twice, tf.gradients(twice, mine)])
    errors = [
        casekit.raises(tf.import_graph_def, graph_def, {"nope:0": mine}),
        casekit.raises(tf.import_graph_def, graph_def, {"x:0": tf.constant([1])}),
        casekit.raises(tf.import_graph_def, graph_def, return_elements=["nope:0"]),
    ]
    return values, once.name, twice.name, op.type, errors


def case_exported_control_flow_runs_after_import():
    with tf.Graph().as_default() as source:
        n = tf.placeholder(tf.int32, [], "n")
        body = lambda i, total: (
            i + 1,
            tf.cond(tf.equal(i % 2, 0), lambda: total + i, lambda: total * 2),
        )
        tf.identity(tf.while_loop(lambda i, _: i < n, body, (0, 1))[1], "total")
    tf.train.write_graph(source, ".", "loop.pb", as_text=False)
    tf.import_graph_def(read_graph("loop.pb"), name="")
    return [tf.Session().run("total:0", {"n:0": n}) for n in (0, 1, 6)]


def case_freezing_drops_variables_and_training_ops():
    with tf.Graph().as_default():
        x, y = affine()
        train = tf.train.MomentumOptimizer(0.1, 0.9).minimize(tf.reduce_sum(y**2))
        with started() as sess:
            sess.run(train, {x: data(3, 2)})
            frozen = tf.graph_util.convert_variables_to_constants(sess, sess.graph_def, ["y"])
    frozen = tf.graph_util.remove_training_nodes(frozen)
    tf.import_graph_def(tf.GraphDef.FromString(frozen.SerializeToString()), name="")
    kinds = {node.name: node.op.replace("AddV2", "Add") for node in frozen.node}
    return kinds, tf.Session().run("y:0", {"x:0": data(2, 2)})


def case_import_meta_graph_under_a_scope():
    with tf.Graph().as_default():
        _, y = affine()
        tf.add_to_collection("outputs", y)
        tf.add_to_collection("epochs", 12)
        tf.train.GradientDescentOptimizer(0.1).minimize(tf.reduce_sum(y**2), name="train")
        path = tf.train.Saver().save(started(), "./model")
    saver = tf.train.import_meta_graph(path + ".meta", import_scope="copy", clear_devices=True)
    with tf.Session() as sess:
        saver.restore(sess, path)
        sess.run(tf.get_collection(tf.GraphKeys.TRAIN_OP), {"copy/x:0": data(3, 2)})
        outputs = sess.run(tf.get_collection("outputs"), {"copy/x:0": data(3, 2)})
    return outputs, [v.name for v in tf.trainable_variables()], tf.get_collection("epochs")


def case_saved_model_builder_with_two_tag_sets():
    with tf.Graph().as_default():
        x, y = affine()
        info = tf.saved_model.utils.build_tensor_info
        signature = tf.saved_model.signature_def_utils.build_signature_def(
            {"in": info(x)}, {"out": info(y)}, "my/method"
        )
        builder = tf.saved_model.builder.SavedModelBuilder("export")
        builder.add_meta_graph_and_variables(started(), [tf.saved_model.tag_constants.TRAINING])
        builder.add_meta_graph([tf.saved_model.tag_constants.SERVING], {"score": signature})
        builder.save()
    with tf.Session() as sess:
        loaded = tf.saved_model.loader.load(sess, ["serve"], "export").signature_def["score"]
        value = sess.run(loaded.outputs["out"].name, {loaded.inputs["in"].name: data(2, 2)})
        errors = [
            casekit.raises(tf.saved_model.loader.load, sess, *a)
            for a in ((["gpu"], "export"), (["serve"], "none"))
        ]
    return (
        value,
        loaded.method_name,
        files("export"),
        errors,
        casekit.raises(tf.saved_model.Builder, "export"),
    )


def case_saved_model_assets_move_with_the_folder():
    with open("motto.txt", "w") as file:
        file.write("keep going")
    with tf.Graph().as_default():
        path = tf.constant("motto.txt", name="asset")
        tf.add_to_collection(tf.GraphKeys.ASSET_FILEPATHS, path)
        text = tf.Variable("", name="text")
        ending, load = tf.placeholder_with_default("!", []), tf.assign(text, tf.read_file(path)).op
        tf.saved_model.simple_save(started(), "export", {"ending": ending}, {"text": text + ending}, load)
    os.remove("motto.txt")
    os.rename("export", "moved")
    with tf.Session() as sess:
        signature = tf.saved_model.loader.load(sess, ["serve"], "moved").signature_def["serving_default"]
        return sess.run(signature.outputs["text"].name), files("moved")


def case_session_bundle_export_keeps_the_newest_versions():
    from tensorflow.contrib.session_bundle import constants, exporter, gc

    x, y = affine()
    bundle = exporter.Exporter(tf.train.Saver(sharded=True))
    bundle.init(default_graph_signature=exporter.regression_signature(x, y))
    with started() as sess:
        for version in (7, 100, 20):
            bundle.export(
                "bundles", tf.constant(version), sess, exports_to_keep=gc.largest_export_versions(2)
            )
    return files("bundles"), constants.VERSION_FORMAT_SPECIFIER % 20


def case_session_bundle_signatures_assets_and_init_op():
    from tensorflow.contrib.session_bundle import constants, exporter, manifest_pb2

    with tf.Graph().as_default():
        x, y = affine()
        ready = tf.Variable(0, collections=[], name="ready")
        with open("labels.txt", "w") as file:
            file.write("spam\nham\n")
        bundle = exporter.Exporter(tf.train.Saver())
        named = {
            "io": exporter.generic_signature({"in": x}),
            "top": exporter.classification_signature(x, scores_tensor=y),
        }
        init = tf.group(ready.assign(1), name="warm_up")
        bundle.init(
            init_op=init,
            clear_devices=True,
            named_graph_signatures=named,
            assets_collection=[tf.constant("labels.txt")],
        )
        bundle.export("bundles", tf.constant(3), started())
    with tf.Session() as sess:
        tf.train.import_meta_graph("bundles/00000003/export.meta").restore(sess, "bundles/00000003/export")
        sess.run(tf.get_collection(constants.INIT_OP_KEY))
        signatures = manifest_pb2.Signatures()
        tf.train.export_meta_graph().collection_def[constants.SIGNATURES_KEY].any_list.value[0].Unpack(
            signatures
        )
        source = signatures.named_signatures["io"].generic_signature.map["in"].tensor_name
        scores = signatures.named_signatures["top"].classification_signature.scores.tensor_name
        return sess.run([scores, "ready:0"], {source: data(1, 2)}), files("bundles")


def case_session_bundle_gc_filters():
    from tensorflow.contrib.session_bundle import gc

    paths = [gc.Path("v%d" % n, n) for n in (2, 3, 5, 6, 9, 10)]
    newest, thirds = gc.largest_export_versions(2), gc.mod_export_version(3)
    filters = (
        newest,
        thirds,
        gc.union(newest, thirds),
        gc.negation(newest),
        gc.one_of_every_n_export_versions(4),
    )
    return [sorted(path.export_version for path in keep(paths)) for keep in filters]


def case_scalar_summaries_and_their_tags():
    x = tf.placeholder(tf.float32, [])
    with tf.name_scope("train"):
        tf.summary.scalar("loss", x)
        tf.summary.scalar("loss", 2 * x)
    tf.summary.scalar("top 1", x, family="eval")
    tf.summary.scalar("private", x, collections=["other"])
    with tf.Session() as sess, tf.summary.FileWriter("logs", sess.graph) as writer:
        writer.add_summary(sess.run(tf.summary.merge_all(), {x: 1.5}), 3)
        writer.add_summary(tf.Summary(value=[tf.Summary.Value(tag="by_hand", simple_value=9)]), 4)
    return [(step, v.tag, v.simple_value) for step, v in logged("logs")], tf.summary.merge_all("empty")


def case_histogram_image_and_text_summaries():
    ops = [
        tf.summary.histogram("h", [-1.0, 0.0, 0.5, 0.5, 30.0]),
        tf.summary.image("i", np.arange(18, dtype=np.float32).reshape(3, 2, 3, 1), max_outputs=2),
        tf.summary.text("t", tf.constant("note")),
    ]
    with tf.Session() as sess:
        values = tf.Summary.FromString(sess.run(tf.summary.merge(ops))).value
        pixels = sess.run(tf.image.decode_png(values[1].image.encoded_image_string))
        invalid = casekit.raises(sess.run, tf.summary.histogram("bad", [np.nan]))
    h = values[0].histo
    histogram = h.min, h.max, h.num, h.sum, h.sum_squares, list(h.bucket), list(h.bucket_limit)
    return [v.tag for v in values], histogram, pixels, tf.make_ndarray(values[3].tensor), invalid


def case_v2_summary_ops_in_a_graph():
    from tensorflow.python.ops import summary_ops_v2 as summary

    step = tf.placeholder(tf.int64, [])
    summary.scalar("no_writer", 1.0, step=step)
    writer = summary.create_file_writer_v2("logs")
    with writer.as_default():
        with summary.record_if(lambda: tf.equal(step % 2, 0)):
            summary.scalar("even", tf.to_float(step), step=step)
            summary.write("tensor", [1, 2], step=step)
        with summary.record_if(False):
            summary.histogram("never", [1.0], step=step)
    with tf.Session() as sess:
        sess.run(writer.init())
        for n in range(3):
            sess.run(summary.all_v2_summary_ops(), {step: n})
        sess.run(writer.flush())
    return sorted((n, v.tag, v.simple_value) for n, v in logged("logs")), len(summary.all_v2_summary_ops())


def case_contrib_summary_every_n_global_steps():
    summary, step = tf.contrib.summary, tf.train.get_or_create_global_step()
    with summary.create_file_writer("logs").as_default(), summary.record_summaries_every_n_global_steps(3):
        summary.scalar("loss", 1.0 / tf.to_float(step + 1))
        summary.generic("raw", tf.constant([1, 2]))
        summary.image("picture", tf.zeros([1, 2, 2, 1]))
        summary.audio("sound", tf.zeros([1, 8]), 8000.0, max_outputs=1)
        with started() as sess:
            summary.initialize()
            for _ in range(5):
                sess.run(summary.all_summary_ops())
                sess.run(tf.assign_add(step, 1))
            sess.run(summary.flush())
    return sorted((n, v.tag, v.WhichOneof("value"), v.simple_value) for n, v in logged("logs"))


def case_gfile_operations():
    gfile = tf.gfile
    gfile.MakeDirs("a/b")
    for mode, text in (("w", "one\n"), ("a", "twö\n")):
        with gfile.GFile("a/b/f.txt", mode) as file:
            file.write(text)
    gfile.Copy("a/b/f.txt", "a/g.txt")
    errors = [
        casekit.raises(gfile.Rename, "a/g.txt", "a/b/f.txt"),
        casekit.raises(gfile.GFile("absent").read),
    ]
    seen = [
        list(gfile.Open("a/g.txt")),
        gfile.FastGFile("a/g.txt", "rb").read(5),
        gfile.Stat("a/g.txt").length,
    ]
    seen += [gfile.Glob("a/*.txt"), sorted(gfile.ListDirectory("a")), gfile.IsDirectory("a/b")]
    gfile.DeleteRecursively("a")
    return seen, errors, gfile.Exists("a")


def case_flags_and_app_run():
    flags, seen = tf.app.flags, []
    flags.DEFINE_integer("batch_size", 32, "rows per step")
    flags.DEFINE_float("learning_rate", 0.1, "step size")
    flags.DEFINE_boolean("augment", True, "flip images")
    flags.DEFINE_string("run_name", None, "label")

    def main(argv):
        given = flags.FLAGS
        seen.extend([argv[1:], given.batch_size, given.learning_rate])
        seen.extend([given.augment, given.run_name])
        return 3

    command = "train.py --batch_size=8 --noaugment --learning_rate 1e-3 --other=1 input.txt"
    try:
        tf.app.run(main, command.split())
    except SystemExit as stop:
        return seen, stop.code, casekit.raises(flags.DEFINE_integer, "batch_size", 1, "again")


def case_real_v2_checkpoint_of_many_dtypes():
    return contents(tf.train.latest_checkpoint(recorded("checkpoint_v2")))


def case_real_v1_format_checkpoint():
    kernel, table = tf.get_variable("layer/kernel", [2, 3]), tf.get_variable("embedding", [5, 2])
    others = [tf.Variable(["", ""], name="words"), tf.Variable(np.int64(0), name="count")]
    with tf.Session() as sess:
        tf.train.Saver().restore(sess, recorded("checkpoint_v1/model"))
        return sess.run([kernel, table, others]), tf.train.list_variables(recorded("checkpoint_v1/model"))


def case_real_sharded_checkpoint():
    values = contents(recorded("sharded/model"))
    variable = tf.Variable([0, 0], name="block_201/value")
    with tf.Session() as sess:
        tf.train.Saver().restore(sess, recorded("sharded/model"))
        return len(values), sum(values.values()), values["block_298/value"], sess.run(variable)


@casekit.tolerance(1e-4)
def case_real_meta_graph_goes_on_training_with_adam():
    path, feeds = (
        tf.train.latest_checkpoint(recorded("training")),
        {"x:0": data(6, 3), "y:0": [0, 1, 1, 0, 1, 0]},
    )
    saver = tf.train.import_meta_graph(path + ".meta")
    with tf.Session() as sess:
        saver.restore(sess, path)
        losses = []
        for _ in range(3):
            sess.run("train", feeds)
            losses.append(sess.run("loss:0", feeds))
        return losses, contents(saver.save(sess, "./continued"))


def case_real_meta_graph_is_fine_tuned_with_a_new_head():
    saver = tf.train.import_meta_graph(recorded("training/model-3.meta"))
    hidden, head = (
        tf.get_default_graph().get_tensor_by_name("hidden/Relu:0"),
        tf.Variable(data(4, 1), name="head"),
    )
    body = tf.trainable_variables("hidden")
    loss = tf.reduce_mean((tf.matmul(hidden, head) - 1.0) ** 2)
    step = tf.train.GradientDescentOptimizer(0.1).minimize(loss, var_list=body + [head])
    with started() as sess:
        saver.restore(sess, recorded("training/model-3"))
        for _ in range(2):
            sess.run(step, {"x:0": data(5, 3)})
        return sess.run([body, head, tf.train.get_global_step()])


def case_real_meta_graph_with_a_while_loop_gradient():
    saver = tf.train.import_meta_graph(recorded("rnn_training/model.meta"))
    with tf.Session() as sess:
        saver.restore(sess, recorded("rnn_training/model"))
        for steps in (3, 5):
            sess.run("train", {"x:0": data(2, steps, 2)})
        return sess.run(["loss:0", tf.trainable_variables()], {"x:0": data(2, 3, 2)})


def case_real_frozen_convnet():
    tf.import_graph_def(read_graph(recorded("convnet.pb")), name="")
    with tf.Session() as sess:
        probabilities, features = sess.run(["probabilities:0", "features:0"], {"image:0": data(2, 8, 8, 1)})
        from_middle = sess.run("probabilities:0", {"features:0": features[:1] / 2})
        return (
            probabilities,
            from_middle,
            sess.graph.get_tensor_by_name("features:0").shape.as_list(),
        )


def case_real_text_graph_gives_input_gradients():
    from google.protobuf import text_format

    with open(recorded("convnet.pbtxt")) as file:
        graph_def = text_format.Merge(file.read(), tf.GraphDef())
    image = tf.constant(data(1, 8, 8, 1))
    (probabilities,) = tf.import_graph_def(graph_def, {"image": image}, ["probabilities:0"])
    return tf.Session().run([probabilities, tf.gradients(tf.log(probabilities[0, 1]), image)])


def case_real_frozen_dynamic_rnn():
    tf.import_graph_def(read_graph(recorded("dynamic_rnn.pb")), name="")
    batches = (([[1, 2, 3], [5, 4, 0]], [3, 2]), ([[0, 1, 2, 3, 4]], [5]))
    with tf.Session() as sess:
        return [sess.run(["outputs:0", "memory:0"], {"tokens:0": t, "lengths:0": n}) for t, n in batches]


def case_real_frozen_batch_norm_cond():
    graph_def, x = read_graph(recorded("batch_norm_cond.pb")), data(2, 2, 2, 2, seed=4)
    tf.import_graph_def(graph_def, name="")
    with tf.Session() as sess:
        outputs = sess.run("y:0", {"x:0": x}), sess.run("y:0", {"x:0": x, "training:0": True})
    return outputs, {"Switch", "Merge"} <= {node.op for node in graph_def.node}


def case_real_saved_model_with_a_vocabulary_asset():
    shutil.copytree(recorded("saved_model"), "model")
    message = tf.train.Example()
    message.features.feature["colour"].bytes_list.value.append(b"blue")
    message.features.feature["size"].float_list.value.append(2.0)
    with tf.Session() as sess:
        signatures = tf.saved_model.loader.load(sess, ["serve"], "model").signature_def
        direct, regress = signatures["serving_default"], signatures["regress"]
        feeds = {
            direct.inputs["colour"].name: ["blue", "pink"],
            direct.inputs["size"].name: [[2.0], [-1.0]],
        }
        outputs = sess.run({key: info.name for key, info in direct.outputs.items()}, feeds)
        return outputs, sess.run(
            regress.outputs["outputs"].name,
            {regress.inputs["inputs"].name: [message.SerializeToString()]},
        )


def case_real_tfrecords_of_images():
    spec = {
        "png": tf.FixedLenFeature([], tf.string),
        "label": tf.FixedLenFeature([], tf.int64),
        "boxes": tf.VarLenFeature(tf.float32),
    }

    def parse(record):
        columns = tf.parse_single_example(record, spec)
        return tf.image.decode_png(columns["png"], 3), columns["label"], columns["boxes"]

    sources = [
        tf.data.TFRecordDataset(recorded(n), k)
        for n, k in (("examples.tfrecord", ""), ("examples.tfrecord.gz", "GZIP"))
    ]
    return tf.Session().run(
        [source.map(parse).batch(3).make_one_shot_iterator().get_next() for source in sources]
    )


def case_real_event_file():
    events = list(tf.train.summary_iterator(recorded("events.out.tfevents")))
    (graph_def,) = [tf.GraphDef.FromString(e.graph_def) for e in events if e.HasField("graph_def")]
    values = [(e.step, v.tag, v.simple_value, v.histo.sum) for e in events for v in e.summary.value]
    return (
        events[0].file_version,
        [e.WhichOneof("what") for e in events],
        [n.op for n in graph_def.node],
        values,
    )

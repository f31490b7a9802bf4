"""import_graph_def, MetaGraphs, graph_util and SavedModels."""

import os

import numpy as np
import tensorflow as tf
from casekit import raises
from google.protobuf import text_format
from tensorflow.python.framework import meta_graph
from tensorflow.python.tools import freeze_graph, strip_unused_lib

REFERENCE = "tf1"
X = np.arange(4, dtype=np.float32).reshape(2, 2)


def parsed(text):
    return text_format.Merge(text, tf.GraphDef())


def described(graph_def):
    return {node.name: (node.op, list(node.input)) for node in graph_def.node}


def model(use_resource=False):
    x = tf.placeholder(tf.float32, [None, 2], "x")
    with tf.variable_scope("layer", use_resource=use_resource):
        w = tf.get_variable("w", initializer=X + 1)
        hidden = tf.matmul(tf.check_numerics(x, "x"), w) + tf.gather(w, 1)
    return x, tf.identity(hidden, "y")


def started():
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return sess


def files(folder):
    return sorted(os.path.join(root, name) for root, _, names in os.walk(folder) for name in names)


def write(path, text):
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "w") as file:
        file.write(text)


CONSTANT = "node { name: '%s' op: 'Const' attr { key: 'dtype' value { type: DT_INT32 } } attr { key: 'value' value { tensor { dtype: DT_INT32 tensor_shape {} int_val: 3 } } } %s }"  # noqa: E501
NEGATED = "node { name: 'n' op: 'Neg' %s attr { key: 'T' value { type: %s } } }"


def case_names_of_repeated_imports():
    graph_def = parsed(CONSTANT % ("a", "") + NEGATED % ("input: 'a'", "DT_INT32"))
    with tf.name_scope("n"):
        tf.constant(1)
    found = [
        tf.import_graph_def(graph_def, None, ["a", "n"], name)
        for name in (None, None, "", "", "s/", "s/", "a")
    ]
    with tf.name_scope("outer"):
        found += [tf.import_graph_def(graph_def, None, ["a", "n"], name) for name in ("inner", "")]
    return [[op.name for op in ops] for ops in found]


def case_malformed_graphs():
    a = CONSTANT % ("a", "")
    texts = [
        a + a,
        a + NEGATED % ("input: 'b'", "DT_INT32"),
        a + NEGATED % ("input: 'a:1'", "DT_INT32"),
        a + NEGATED % ("input: 'a'", "DT_FLOAT"),
        a + NEGATED % ("input: 'a' input: 'a'", "DT_INT32"),
        a + NEGATED % ("input: '^a' input: 'a'", "DT_INT32"),
        a + NEGATED % ("input: 'a' attr { key: 'extra' value { i: 1 } }", "DT_INT32"),
        a + NEGATED % ("input: 'n'", "DT_INT32"),
        a + "node { name: 'n' op: 'Neg' input: 'a' }",
        CONSTANT % ("a", "attr { key: '_class' value { list { s: 'loc:@b' } } }"),
        CONSTANT % ("a", "attr { key: '_output_shapes' value { list { shape { dim { size: 2 } } } } }"),
        a + "versions { min_consumer: 1000000 }",
        "node { name: 'a' op: 'Unheard' }",
    ]
    errors = [raises(tf.import_graph_def, parsed(text)) for text in texts]
    misuse = [("",), (parsed(a), [1]), (parsed(a), None, [1]), (parsed(a), {"a": 1}, None, "")]
    return (
        errors,
        [raises(tf.import_graph_def, *given) for given in misuse],
        len(tf.get_default_graph().get_operations()),
    )


def case_scopes_and_private_attrs_apply_to_imports():
    text = CONSTANT % ("a", "device: '/cpu:0' attr { key: '_note' value { list { i: 4 } } }")
    text += CONSTANT % ("b", "attr { key: '_class' value { list { s: 'loc:@a' } } }")
    text += NEGATED % ("input: 'b' input: '^gone'", "DT_INT32")
    first = tf.constant(0, name="first")
    with tf.device("/job:worker"):
        ops = tf.import_graph_def(parsed(text), {"^gone": first, "b": 5}, ["a", "b", "n"])
    placed = [(op.device, op.colocation_groups(), [x.name for x in op.control_inputs]) for op in ops]
    return placed, ops[0].get_attr("_note"), ops[2].inputs[0].name


def case_an_old_placeholder_has_any_shape():
    text = "node { name: 'p' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } } attr { key: 'shape' value { shape {} } } } versions { producer: %d }"  # noqa: E501
    return [tf.import_graph_def(parsed(text % version), None, ["p:0"])[0].shape.rank for version in (22, 21)]


def case_collections_of_every_kind():
    with tf.Graph().as_default():
        x, y = model()
        for key, value in [
            ("text", "hé"),
            ("ints", 3),
            ("floats", 0.5),
            ("nodes", y),
            ("nodes", x.op),
            ("odd", {}),
        ]:
            tf.add_to_collection(key, value)
        tf.add_to_collection("weights", tf.trainable_variables()[0])
        tf.add_to_collection(tf.GraphKeys.SAVERS, tf.train.Saver(name="mine"))
        meta = tf.train.export_meta_graph("graph.pbtxt", as_text=True)
    tf.train.import_meta_graph("graph.pbtxt", import_scope="s")
    kinds = {key: value.WhichOneof("kind") for key, value in meta.collection_def.items()}
    plain = [tf.get_collection(key) for key in ("text", "ints", "floats")]
    named = [[item.name for item in tf.get_collection(key)] for key in ("nodes", "weights", "variables")]
    saver = tf.get_collection(tf.GraphKeys.SAVERS)[0].saver_def.restore_op_name
    return kinds, plain, named, saver, tf.global_variables()[0] is tf.trainable_variables()[0]


def case_a_scope_is_exported_with_unbound_inputs():
    with tf.Graph().as_default():
        model()
        meta, variables = meta_graph.export_scoped_meta_graph(export_scope="layer")
    refused = raises(meta_graph.import_scoped_meta_graph, meta)
    imported = meta_graph.import_scoped_meta_graph(
        meta, import_scope="new", input_map={"$unbound_inputs_x": tf.constant(X)}
    )
    return described(meta.graph_def), sorted(variables), refused, sorted(imported), started().run("new/add:0")


def case_export_options():
    with tf.device("/cpu:0"):
        model()
    first, _ = tf.train.Saver(), tf.train.Saver()
    meta = first.export_meta_graph(clear_devices=True, clear_extraneous_savers=True, strip_default_attrs=True)
    nodes = {node.name: node for node in meta.graph_def.node}
    return (
        sorted({name.split("/")[0] for name in nodes}),
        sorted({node.device for node in nodes.values()}),
        sorted(nodes["layer/MatMul"].attr),
        sorted(op.name for op in meta.meta_info_def.stripped_op_list.op),
        sorted(tf.train.export_meta_graph(collection_list=["variables"]).collection_def),
    )


def case_unreadable_meta_graphs():
    model()
    tf.train.export_meta_graph("whole.meta")
    with open("whole.meta", "rb") as whole, open("cut.meta", "wb") as cut:
        cut.write(whole.read()[:-9])
    write("./words.meta", "not a graph")
    return [raises(tf.train.import_meta_graph, name) for name in ("absent.meta", "words.meta")], bool(
        raises(tf.train.import_meta_graph, "cut.meta")
    )


def case_graph_util():
    found = []
    for use_resource in (False, True):
        with tf.Graph().as_default():
            model(use_resource)
            sess = started()
            frozen = tf.graph_util.convert_variables_to_constants(sess, sess.graph_def, ["y"])
            kept = tf.graph_util.convert_variables_to_constants(
                sess, sess.graph_def, ["y"], None, ["layer/w"]
            )
        with tf.Graph().as_default():
            tf.import_graph_def(frozen, name="")
            found += [described(frozen), described(kept)["layer/w"], tf.Session().run("y:0", {"x:0": X})]
    lean = tf.graph_util.remove_training_nodes(frozen, ["y", "layer/CheckNumerics"])
    stripped = strip_unused_lib.strip_unused(frozen, ["layer/MatMul"], ["y"], tf.float32.as_datatype_enum)
    extract = tf.graph_util.extract_sub_graph
    errors = [raises(extract, frozen, ["z"]), raises(extract, frozen, "y"), raises(extract, None, ["y"])]
    return found, described(lean), described(stripped), errors


def case_freeze_graph_from_files():
    model()
    path = tf.train.Saver().save(started(), "./model")
    tf.train.write_graph(tf.get_default_graph(), "text", "graph.pbtxt")
    tf.saved_model.simple_save(
        started(),
        "export",
        *[{name: tf.get_default_graph().get_tensor_by_name(name + ":0")} for name in "xy"],
    )
    found = []
    for source, binary, options in [
        ("text/graph.pbtxt", False, {}),
        ("", True, {"input_meta_graph": path + ".meta"}),
        ("", True, {"input_saved_model_dir": "export"}),
    ]:
        with tf.Graph().as_default():
            freeze_graph.freeze_graph(source, "", binary, path, "y", "", "", "frozen.pb", True, "", **options)
        with tf.Graph().as_default(), open("frozen.pb", "rb") as file:
            tf.import_graph_def(tf.GraphDef.FromString(file.read()), name="")
            found.append(tf.Session().run("y:0", {"x:0": X}))
    return found


def case_signatures():
    text, scores = tf.placeholder(tf.string, [None], "text"), tf.placeholder(tf.float32, None, "scores")
    sparse = tf.sparse_placeholder(tf.float32, name="sparse")
    saved = tf.saved_model
    signatures = [
        saved.regression_signature_def(text, scores),
        saved.classification_signature_def(text, text, scores),
        saved.classification_signature_def(text, None, scores),
        saved.predict_signature_def({"a": sparse}, {"b": scores}),
        saved.build_signature_def(
            {"inputs": saved.build_tensor_info(scores)}, None, saved.REGRESS_METHOD_NAME
        ),
    ]
    errors = [
        raises(saved.regression_signature_def, scores, scores),
        raises(saved.classification_signature_def, text, None, None),
        raises(saved.predict_signature_def, {}, {"b": scores}),
        raises(saved.get_tensor_from_tensor_info, tf.TensorInfo()),
    ]
    back = saved.get_tensor_from_tensor_info(signatures[3].inputs["a"])
    return (
        [(text_format.MessageToString(x), saved.is_valid_signature(x)) for x in signatures],
        errors,
        back.values.name,
    )


def case_assets_of_one_name_and_a_main_op():
    with tf.Graph().as_default():
        for folder, text in (("a", "one"), ("b", "two"), ("c", "one")):
            write(folder + "/words.txt", text)
        paths = [tf.constant(folder + "/words.txt") for folder in "abc"]
        held = tf.Variable([""] * 3, name="held")
        builder = tf.saved_model.Builder("export")
        early = raises(builder.add_meta_graph, ["serve"])
        builder.add_meta_graph_and_variables(
            started(), ["serve", "gpu"], None, paths, main_op=held.assign(paths).op
        )
        late = raises(builder.add_meta_graph_and_variables, started(), ["train"])
        written = builder.save(as_text=True)
    with tf.Session() as sess:
        tf.saved_model.load(sess, ["gpu", "serve"], "export", import_scope="s")
        return (
            early,
            late,
            written,
            files("export"),
            sess.run("s/held:0").tolist(),
            tf.saved_model.contains_saved_model("a"),
        )


def case_builder_refuses_bad_arguments():
    x, _ = model()
    unnamed = tf.saved_model.build_signature_def({"x": tf.TensorInfo(dtype=1)})
    attempts = [
        {"signature_def_map": {"key": unnamed}},
        {"main_op": "x"},
        {"assets_collection": [x]},
        {"assets_collection": [tf.constant("absent")]},
    ]
    builders = [tf.saved_model.Builder("export" + str(index)) for index in range(len(attempts))]
    return [
        raises(one.add_meta_graph_and_variables, started(), ["serve"], **options)
        for one, options in zip(builders, attempts)
    ]


def case_a_saved_model_without_variables():
    with tf.Graph().as_default():
        x = tf.placeholder(tf.float32, name="x")
        tf.saved_model.simple_save(tf.Session(), "export", {"x": x}, {"y": tf.square(x)})
    with tf.Session() as sess:
        signature = tf.saved_model.load(sess, ["serve"], "export").signature_def["serving_default"]
        return sess.run(signature.outputs["y"].name, {"x:0": 3}), sorted(os.listdir("export"))

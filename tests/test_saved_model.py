"""What SavedModels and graph files promise beyond TensorFlow's behaviour."""

import random

import pytest

import tfcompat as tf


@pytest.fixture
def sess():
    with tf.Graph().as_default(), tf.Session() as session:
        yield session


def export(folder, asset):
    asset.write_text("words")
    with tf.Graph().as_default(), tf.Session() as sess:
        path, w = tf.constant(str(asset)), tf.Variable(2.0, name="w")
        tf.add_to_collection(tf.GraphKeys.ASSET_FILEPATHS, path)
        sess.run(w.initializer)
        tf.saved_model.simple_save(sess, folder, {"x": path}, {"y": w}, tf.no_op())
    return folder / "saved_model.pb"


def test_paths_with_spaces_and_accents(tmp_path, sess):
    export(tmp_path / "mon modèle", tmp_path / "mots clés.txt")
    tf.saved_model.load(sess, ["serve"], tmp_path / "mon modèle")
    assert sess.run("w:0") == 2
    assert (tmp_path / "mon modèle" / "assets" / "mots clés.txt").read_text() == "words"


@pytest.mark.parametrize("name", ["../../words.txt", "/words.txt", "a/../../words.txt", "..\\words.txt", ""])
def test_an_asset_cannot_leave_its_folder(tmp_path, sess, name):
    from tfcompat.core.protobuf import meta_graph_pb2, saved_model_pb2

    file = export(tmp_path / "export", tmp_path / "words.txt")
    model = saved_model_pb2.SavedModel.FromString(file.read_bytes())
    model.meta_graphs[0].collection_def["saved_model_assets"].any_list.value[0].Pack(
        meta_graph_pb2.AssetFileDef(filename=name)
    )
    file.write_bytes(model.SerializeToString())
    with pytest.raises(tf.errors.InvalidArgumentError, match="outside its assets folder"):
        tf.saved_model.load(sess, ["serve"], file.parent)
    assert not sess.graph.get_operations()


def test_a_failed_build_leaves_the_folder_empty_and_can_be_repeated(tmp_path, sess):
    (tmp_path / "words.txt").write_text("words")
    w, assets = tf.Variable(2.0), [tf.constant(str(tmp_path / "words.txt"))]
    builder, main_op = tf.saved_model.Builder(tmp_path / "export"), tf.no_op()
    with pytest.raises(tf.errors.FailedPreconditionError):
        builder.add_meta_graph_and_variables(sess, ["serve"], None, assets, main_op)
    assert not list((tmp_path / "export").iterdir())
    sess.run(w.initializer)
    builder.add_meta_graph_and_variables(sess, ["serve"], None, assets, main_op)
    assert not tf.saved_model.contains_saved_model(tmp_path / "export")
    builder.save()
    assert {path.name for path in (tmp_path / "export").iterdir()} == {
        "assets",
        "variables",
        "saved_model.pb",
    }


def test_a_truncated_file_is_named(tmp_path, sess):
    file = export(tmp_path / "export", tmp_path / "words.txt")
    whole = file.read_bytes()
    for size in random.Random(0).sample(range(3, len(whole)), 20):
        file.write_bytes(whole[:size])
        with pytest.raises(OSError, match=r"Cannot parse file .*saved_model\.pb"):
            tf.saved_model.load(sess, ["serve"], file.parent)


@pytest.mark.parametrize(("encoding", "ending"), [("utf-8-sig", "\n"), ("utf-8", "\r\n"), ("utf-16", "\r\n")])
def test_a_text_meta_graph_as_windows_saves_it(tmp_path, sess, encoding, ending):
    file = tmp_path / "graph.pbtxt"
    with tf.Graph().as_default():
        tf.constant("é", name="word")
        tf.train.export_meta_graph(file, as_text=True)
    file.write_text(file.read_text(), encoding, newline=ending)
    tf.train.import_meta_graph(file)
    assert sess.run("word:0") == "é".encode()


def test_a_ragged_tensor_is_found_again_by_its_info():
    with tf.Graph().as_default():
        info = tf.saved_model.build_tensor_info(tf.ragged.constant([[[1], []], [[2, 3]]]))
        found = tf.Session().run(tf.saved_model.get_tensor_from_tensor_info(info))
    assert found.to_list() == [[[1], []], [[2, 3]]]

"""Object checkpoints: their keys, what restores when, and tf.Module."""

import collections
import copy
import os

import numpy as np
import tensorflow as tf
from casekit import raises
from tensorflow.python.eager import context
from tensorflow.python.training.tracking import data_structures, util

REFERENCE = "tf1"


def started():
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return sess


def eagerly(case):
    def run():
        with context.eager_mode():
            return case()

    return run


def case_keys_and_graph_of_objects():
    def body():
        with tf.variable_scope("in"):
            first = tf.get_variable("u", [1], use_resource=True)
        return tf.make_template("inner", lambda: tf.get_variable("z", [1]))() * first

    module = tf.Module()
    module.items = [tf.Variable(1.0), {"a/.b": tf.Variable(2.0)}, "text"]
    module.ordered, module.skipped = (
        collections.OrderedDict(q=tf.Variable(1.0)),
        data_structures.NoDependency([tf.Variable(1.0)]),
    )
    template, dense, norm = (
        tf.make_template("t", body),
        tf.layers.Dense(1, name="d"),
        tf.layers.BatchNormalization(name="n"),
    )
    cells = tf.nn.rnn_cell
    cell = cells.MultiRNNCell([cells.LSTMCell(2), cells.DropoutWrapper(cells.GRUCell(2))])
    x, optimizer = tf.ones([1, 2]), tf.train.AdamOptimizer()
    cell(x, cell.zero_state(1, tf.float32))
    optimizer.minimize(norm(dense(x)) + template(), var_list=[dense.bias])
    root = tf.train.Checkpoint(m=module, d=dense, o=optimizer, t=template, cell=cell, n=norm)
    path = root.save("run/c", started())
    return tf.train.list_variables(path), str(util.object_metadata(path)), sorted(os.listdir("run"))


def case_graph_restore_reaches_later_variables_and_slots():
    def model(root):
        root.w = tf.Variable([1.0, 2.0])
        return root.optimizer.minimize(tf.reduce_sum(tf.square(root.w)))

    with tf.Graph().as_default():
        root = tf.train.Checkpoint(optimizer=tf.train.AdamOptimizer(0.1))
        step, sess = model(root), started()
        sess.run(step)
        path = root.save("./c", sess)
    root = tf.train.Checkpoint(optimizer=tf.train.AdamOptimizer(0.1))
    status = root.restore(path)
    early = raises(status.assert_consumed)
    model(root)
    status.assert_consumed()
    root.extra = tf.Variable(9.0)
    with tf.Session() as sess:
        status.initialize_or_restore()
        return early, raises(status.assert_existing_objects_matched), sess.run(tf.global_variables())


def case_saving_and_restoring_again_adds_no_nodes():
    root = tf.train.Checkpoint(v=tf.Variable(1.0))
    with started() as sess:
        root.restore(root.save("./c")).run_restore_ops()
        sess.graph.finalize()
        root.restore(root.save("./c")).run_restore_ops()
        return sess.run(root.save_counter), tf.train.latest_checkpoint(".")


def case_each_kind_of_checkpoint_restores_through_the_other_api():
    v = tf.Variable(4.0, name="v")
    root, saver, sess = tf.train.Checkpoint(attribute=v), tf.train.Saver([v]), started()
    by_name, by_object = saver.save(sess, "./names"), root.write("./objects", sess)
    first, second = tf.Session(), tf.Session()
    saver.restore(first, by_object)
    with context.eager_mode():
        late = tf.train.Checkpoint()
        late.restore(by_name)
        late.anything = tf.Variable(0.0, name="v")
        eager_value = late.anything.numpy()
    other = tf.train.Saver([tf.Variable(1.0, name="other")])
    return first.run(v), eager_value, raises(other.restore, second, by_object)


@eagerly
def case_eager_restore_waits_for_attributes_lists_and_dicts():
    def fill(root, scale):
        root.module.items.append(tf.Variable(1.0 * scale))
        root.module.items += [{}]
        root.module.items[1]["key"] = tf.Variable(2.0 * scale)
        root.layer = tf.layers.Dense(1, kernel_initializer=tf.constant_initializer(3.0 * scale))
        return (
            root.module.items[0].numpy(),
            root.module.items[1]["key"].numpy(),
            root.layer(tf.ones([1, 1])).numpy(),
        )

    def empty():
        root = tf.train.Checkpoint(module=tf.Module())
        root.module.items = []
        return root

    source, target = empty(), empty()
    fill(source, 1)
    status = target.restore(source.save("./c"))
    status.assert_existing_objects_matched().assert_nontrivial_match()
    return raises(status.assert_consumed), fill(target, 0), status.assert_consumed() is status


@eagerly
def case_eager_training_resumes_with_its_slots():
    def step(root):
        root.optimizer.apply_gradients([(root.w * 2, root.w)])
        return root.w.numpy()

    first, second = [
        tf.train.Checkpoint(w=tf.Variable([1.0, 2.0]), optimizer=tf.train.AdamOptimizer(0.1)) for _ in "ab"
    ]
    step(first)
    status = second.restore(first.save("./c"))
    slot = second.optimizer.get_slot(second.w, "m").numpy()
    return slot, step(first), step(second), status.assert_consumed() is status


@eagerly
def case_the_latest_restore_wins():
    paths = [tf.train.Checkpoint(v=tf.Variable(value)).save("./c%d" % value) for value in (1, 2)]
    root = tf.train.Checkpoint()
    statuses = [root.restore(path) for path in paths]
    root.v = tf.Variable(0)
    return root.v.numpy(), statuses[1].assert_consumed() is statuses[1]


@eagerly
def case_misfits():
    path = tf.train.Checkpoint(v=tf.Variable([1.0, 2.0])).save("./c")
    errors = [raises(tf.train.Checkpoint(v=tf.Variable(value)).restore, path) for value in ([1.0], [1, 2])]
    nothing = tf.train.Checkpoint().restore(None)
    return (
        errors,
        raises(tf.train.Checkpoint, v=1),
        raises(tf.train.Checkpoint().restore, "./absent"),
        raises(nothing.assert_consumed),
    )


@eagerly
def case_wrappers_act_as_their_containers():
    module, items, table = tf.Module(), [1], {"a": 1}
    module.items, module.table = items, table
    module.items.append(tf.Variable(1.0))
    module.table.update(b=2)
    seen = [len(items), dict(table), isinstance(module.items, list), isinstance(module.table, dict)]
    seen += [
        dict(**module.table),
        module.table == {"a": 1, "b": 2},
        len([0] + module.items),
        module.items[:1] == [1],
    ]
    seen += [len(copy.deepcopy(module).items), dict(tf.nest.map_structure(str, module.table))]
    root = tf.train.Checkpoint(module=module)
    module.table[3] = tf.Variable(1.0)
    seen.append(raises(root.save, "./c"))
    module.table = {}
    module.items.reverse()
    return seen, raises(root.save, "./c")


@eagerly
def case_manager_resumes_numbering_and_sweeping():
    history = []
    for _ in range(2):
        root = tf.train.Checkpoint(v=tf.Variable(1.0))
        manager = tf.train.CheckpointManager(root, "run", max_to_keep=2)
        root.restore(manager.latest_checkpoint)
        history.append([manager.save(), manager.save(), manager.checkpoints])
    history.append(manager.save(tf.constant(30)))
    return (
        history,
        sorted(os.listdir("run")),
        tf.train.latest_checkpoint("run"),
        raises(tf.train.CheckpointManager, root, "run", 0),
    )


def case_python_state():
    class Note(tf.train.experimental.PythonState):
        text = b""

        def serialize(self):
            return self.text

        def deserialize(self, string_value):
            self.text = string_value

    root, seen = tf.train.Checkpoint(note=Note()), []
    with tf.Session():
        for root.note.text in (b"first", b"second"):
            path, root.note.text = root.save("./c"), b"lost"
            root.restore(path).run_restore_ops()
            seen.append(root.note.text)
    return seen, tf.train.list_variables(path)


def case_module():
    class MyMLPBlock(tf.Module):
        def __init__(self, depth):
            super().__init__()
            with self.name_scope:
                self.a_child = MyMLPBlock(depth - 1) if depth else None
                self.z = {
                    "w": tf.Variable(1.0, name="w"),
                    "c": (tf.Variable(np.int64(0), trainable=False, name="c"),),
                }

        @tf.Module.with_name_scope
        def __call__(self):
            return tf.identity(self.z["w"])

    block = MyMLPBlock(1)
    names = [
        [item.name for item in each]
        for each in (block.variables, block.trainable_variables, block.submodules)
    ]
    return names, block().name, raises(tf.Module, "a b")


def case_mutable_tables_are_saved():
    table = tf.contrib.lookup.MutableHashTable(tf.string, tf.int64, -1, name="words")
    root, saver, found = (
        tf.train.Checkpoint(vocabulary=table),
        tf.train.Saver(),
        table.lookup(tf.constant(["a", "b"])),
    )
    with tf.Session() as sess:
        sess.run(table.insert(["a"], np.int64([4])))
        paths = root.write("./objects"), saver.save(sess, "./names")
    first, second = tf.Session(), tf.Session()
    root.restore(paths[0]).run_restore_ops(first)
    saver.restore(second, paths[1])
    return first.run(found), second.run(found), [tf.train.list_variables(path) for path in paths]

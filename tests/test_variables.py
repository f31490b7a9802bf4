"""What TensorFlow leaves to a race or to chance, so that no recording can hold it."""

import gc

import numpy as np
import pytest

import tfcompat as tf
from tfcompat.framework import context
from tfcompat.runtime import eager

KINDS = pytest.mark.parametrize("use_resource", [False, True])
COMBINERS = {
    "add": np.add,
    "sub": np.subtract,
    "min": np.minimum,
    "max": np.maximum,
    "update": lambda _, new: new,
}


@pytest.fixture(params=["always", "never"])
def session(request, monkeypatch):
    monkeypatch.setenv("TFCOMPAT_COMPILE", request.param)
    with tf.Graph().as_default(), tf.Session() as opened:
        yield opened


@KINDS
def test_a_chain_of_variables_starts_in_one_run(session, use_resource):
    chain = [tf.Variable(tf.random_uniform([2]), use_resource=use_resource)]
    for _ in range(3):
        chain.append(tf.Variable(chain[-1] * 2, use_resource=use_resource))
    session.run(tf.global_variables_initializer())
    values = session.run(chain)
    np.testing.assert_array_equal(values, [values[0] * 2**power for power in range(4)])


@KINDS
def test_scatters_agree_with_a_loop(session, use_resource):
    random = np.random.default_rng(0)
    expected = random.integers(-9, 9, [5, 2])
    variable = tf.Variable(expected, use_resource=use_resource)
    ids, rows = tf.placeholder(tf.int32, [4]), tf.placeholder(tf.int64, [4, 2])
    writes = {name: getattr(tf, f"scatter_{name}")(variable, ids, rows) for name in COMBINERS}
    session.run(variable.initializer)
    for name in random.choice(list(COMBINERS), 30):
        feed = {ids: random.choice(5, 4, replace=name != "update"), rows: random.integers(-9, 9, [4, 2])}
        for index, row in zip(feed[ids], feed[rows]):
            expected[index] = COMBINERS[name](expected[index], row)
        np.testing.assert_array_equal(session.run(writes[name], feed), expected)


@KINDS
def test_one_bad_index_undoes_the_whole_scatter(session, use_resource):
    variable, ids = tf.Variable([1.0, 2.0], use_resource=use_resource), tf.placeholder(tf.int32, [2])
    session.run(variable.initializer)
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"indices\[1\] = 2 is not in \[0, 2\)"):
        session.run(tf.scatter_add(variable, ids, [5.0, 5.0]), {ids: [0, 2]})
    assert session.run(variable).tolist() == [1.0, 2.0]


def test_a_string_resource_reports_its_state(session):
    variable = tf.Variable(["a", "b"], use_resource=True)
    assert not session.run(variable.is_initialized())
    session.run(variable.initializer)
    ready, shape = session.run([variable.is_initialized(), tf.raw_ops.VariableShape(input=variable.handle)])
    assert ready and shape.tolist() == [2]


def test_the_collector_frees_an_eager_variable_but_not_one_still_in_use():
    with context.eager_mode():
        variable = tf.Variable(1.0)
        variable.cycle, key = variable, variable.handle.value.key
        updated = variable.assign_add(1.0)
        del variable
        gc.collect()
        assert updated.numpy() == 2.0
        del updated
        assert key not in eager.store.cells

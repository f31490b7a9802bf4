"""Seeded properties of HParams and argument scopes, and what contrib refuses."""

import random
import threading

import pytest
import tfcompat.contrib.slim as slim

import tfcompat as tf

HParams = tf.contrib.training.HParams


@pytest.mark.parametrize("seed", range(10))
def test_hparams_survive_text_and_json(seed):
    rng = random.Random(seed)
    wanted = {
        "count": rng.randint(-(10**12), 10**12),
        "rate": rng.gauss(0, 1) * 10 ** rng.randint(-20, 20),
        "on": rng.random() < 0.5,
        "path": "".join(rng.choices("ab/._-=$(){}'", k=8)),
        "sizes": [rng.randint(0, 99) for _ in range(rng.randint(1, 4))],
    }
    by_text, by_json = (HParams(count=0, rate=0.0, on=False, path="", sizes=[0]) for _ in range(2))
    assert by_text.parse(str(HParams(**wanted))).values() == wanted
    assert by_json.parse_json(HParams(**wanted).to_json()).values() == wanted


def test_hparams_refuse_protos():
    with pytest.raises(NotImplementedError, match="HParamDef"):
        HParams(a=1).to_proto()


def test_an_arg_scope_stays_in_its_thread_and_ends_with_an_error():
    function, seen = slim.add_arg_scope(lambda size=1: size), []
    with pytest.raises(KeyError), slim.arg_scope([function], size=2):
        other = threading.Thread(target=lambda: seen.append(function()))
        other.start()
        other.join()
        seen.append(function())
        raise KeyError
    assert [*seen, function()] == [1, 2, 1]


def test_batch_norm_refuses_an_adjustment_it_would_drop():
    with tf.Graph().as_default(), pytest.raises(ValueError, match="adjustment"):
        slim.batch_norm(tf.ones([2, 2]), updates_collections=None, adjustment=lambda shape: (1.0, 0.0))

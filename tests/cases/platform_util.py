"""The helpers of tensorflow.python.util that libraries build on."""

import functools
import logging

import tensorflow as tf
from casekit import raises
from tensorflow.python.util import deprecation, function_utils, tf_contextlib, tf_decorator, tf_inspect
from tensorflow.python.util.tf_export import kwarg_only, tf_export

REFERENCE = "tf1"


def plain(a, b, c=3):
    """Words."""
    return a, b, c


class Model:
    def __init__(self, size=0):
        self.size = size

    def __call__(self, x, y=1, *rest, **options):
        return x


def wrapped(target):
    return tf_decorator.make_decorator(target, lambda *args, **kwargs: target(*args, **kwargs))


def warnings_of(*calls):
    """Counts the warnings that each call logs."""
    records, counts = [], []
    logger, handler = tf.get_logger(), logging.Handler()
    handler.emit, level = records.append, logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.WARNING)
    for call in calls:
        call()
        counts.append(len(records))
        del records[:]
    logger.removeHandler(handler)
    logger.setLevel(level)
    return counts


def case_signatures():
    partials = [functools.partial(plain, 1), functools.partial(plain, b=2), functools.partial(plain, c=5)]
    return [
        (
            tuple(tf_inspect.getargspec(f)),
            tf_inspect.getfullargspec(f).args,
            function_utils.fn_args(f),
            function_utils.has_kwargs(f),
        )
        for f in [plain, wrapped(wrapped(plain)), Model, Model(), Model().__call__] + partials
    ]


def case_call_arguments_and_names():
    names = [function_utils.get_func_name(f) for f in (plain, wrapped(plain), Model().__call__)]
    return names, tf_inspect.getcallargs(wrapped(plain), 1, b=2), raises(function_utils.get_func_name, 3)


def case_decorators_remember_their_target():
    twice = wrapped(wrapped(plain))
    decorators, target = tf_decorator.unwrap(twice)
    return [d.decorator_name for d in decorators], target is plain, twice.__name__, twice.__doc__, twice(1, 2)


def case_context_manager_keeps_its_signature():
    @tf_contextlib.contextmanager
    def scope(name, reuse=False):
        yield name

    with scope("a") as name:
        return name, tf_inspect.getargspec(scope).args


def case_deprecation_warnings():
    once = deprecation.deprecated(None, "Stop.")(lambda: 1)
    by_name = deprecation.deprecated_args("2019-01-01", "Stop.", "b", ("c", None), warn_once=False)(plain)
    by_value = deprecation.deprecated_arg_values(None, "Stop.", warn_once=False, c=4)(plain)

    def silenced():
        with deprecation.silence():
            by_value(1, 2, 4)

    calls = [once, once, silenced] + [
        functools.partial(f, 1, 2, c) for f in (by_name, by_value) for c in (None, 4)
    ]
    return warnings_of(*calls)


def case_deprecation_checks_its_arguments():
    lookup = deprecation.deprecated_argument_lookup
    return (
        raises(deprecation.deprecated, "soon", "Stop."),
        raises(deprecation.deprecated, None, ""),
        raises(deprecation.deprecated_args(None, "Stop.", "absent"), plain),
        raises(lookup, "axis", 1, "dim", 0),
        lookup("axis", None, "dim", 0),
    )


def case_export_publishes_nothing():
    exported = tf_export("made_up", v1=["old"])(lambda: 1)
    return exported(), exported._tf_api_names_v1, hasattr(tf, "made_up"), raises(kwarg_only(plain), 1, 2)

"""`inspect`, looking through `tf_decorator`, and the helpers of `function_utils`."""

from __future__ import annotations

import collections
import functools
import inspect
from collections.abc import Callable
from typing import Any

from tfcompat.toolkits.platform.tf_decorator import unwrap

ArgSpec = collections.namedtuple("ArgSpec", "args varargs keywords defaults")
FullArgSpec = inspect.FullArgSpec
Parameter = inspect.Parameter

currentframe = inspect.currentframe
getdoc = inspect.getdoc
getframeinfo = inspect.getframeinfo
getmembers = inspect.getmembers
getmodule = inspect.getmodule
getmro = inspect.getmro
stack = inspect.stack


def _on_target(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    @functools.wraps(function)
    def wrapper(object: Any) -> Any:
        return function(unwrap(object)[1])

    return wrapper


getfile = _on_target(inspect.getfile)
getsource = _on_target(inspect.getsource)
getsourcefile = _on_target(inspect.getsourcefile)
getsourcelines = _on_target(inspect.getsourcelines)
isbuiltin = _on_target(inspect.isbuiltin)
isclass = _on_target(inspect.isclass)
isframe = _on_target(inspect.isframe)
isfunction = _on_target(inspect.isfunction)
isgenerator = _on_target(inspect.isgenerator)
isgeneratorfunction = _on_target(inspect.isgeneratorfunction)
ismethod = _on_target(inspect.ismethod)
ismodule = _on_target(inspect.ismodule)
isroutine = _on_target(inspect.isroutine)


def getfullargspec(obj: Any) -> inspect.FullArgSpec:
    decorators, target = unwrap(obj)
    for spec in (each.decorator_argspec for each in decorators if each.decorator_argspec is not None):
        return spec if len(spec) == len(FullArgSpec._fields) else FullArgSpec._make([*spec, [], None, {}])
    return inspect.getfullargspec(target)


def getargspec(obj: Any) -> ArgSpec:
    """The keywords that a `functools.partial` binds show as defaults."""
    if not isinstance(obj, functools.partial):
        return ArgSpec(*getfullargspec(obj)[:4])
    args, varargs, keywords, defaults = getargspec(obj.func)
    values = dict(zip(reversed(args), reversed(defaults or ()))) | obj.keywords
    args = args[len(obj.args) + _is_bound(obj.func) :]
    optional = [name for name in args if name in values]
    if optional != args[len(args) - len(optional) :]:
        raise ValueError(f"{obj!r} has an argument with no default after one with a default")
    return ArgSpec(args, varargs, keywords, tuple(values[name] for name in optional) or None)


def getcallargs(func: Any, /, *positional: Any, **named: Any) -> dict[str, Any]:
    """Maps parameter names to values; unlike `inspect`'s, it accepts an incomplete call."""
    spec = getfullargspec(func)
    if inspect.ismethod(func):
        positional = (func.__self__, *positional)
    defaults = dict(zip(reversed(spec.args), reversed(spec.defaults or ()))) | (spec.kwonlydefaults or {})
    return defaults | dict(zip((name for name in spec.args if name not in named), positional)) | named


def _is_bound(fn: Any) -> bool:
    """True if the first parameter that `getfullargspec` lists is already supplied."""
    target = unwrap(fn)[1]
    if isinstance(target, functools.partial):
        return False
    return inspect.ismethod(fn) or inspect.ismethod(target) or inspect.ismethod(target.__call__)


def fn_args(fn: Any) -> tuple[str, ...]:
    """Names the positional parameters that a caller may still pass."""
    if isinstance(fn, functools.partial):
        return tuple(name for name in fn_args(fn.func)[len(fn.args) :] if name not in fn.keywords)
    return tuple(getfullargspec(fn).args[_is_bound(fn) :])


def has_kwargs(fn: Any) -> bool:
    if not callable(fn):
        raise TypeError(f"{fn!r} is not callable")
    return getfullargspec(fn.func if isinstance(fn, functools.partial) else fn).varkw is not None


def get_func_name(func: Any) -> str:
    target = unwrap(func)[1]
    if not callable(target):
        raise ValueError(f"{func!r} is not callable")
    if inspect.ismethod(target):
        return f"{type(target.__self__).__name__}.{target.__name__}"
    return target.__name__ if inspect.isfunction(target) else str(type(target))


def get_func_code(func: Any) -> Any:
    target = unwrap(func)[1]
    if not callable(target):
        raise ValueError(f"{func!r} is not callable")
    return getattr(target, "__code__", None) or getattr(target.__call__, "__code__", None)

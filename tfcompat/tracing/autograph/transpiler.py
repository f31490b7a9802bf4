"""diastatic-malt's rewriter, with our statements and calls in place of its own."""

from __future__ import annotations

import ast
import importlib.util  # noqa: F401  malt uses it without importing it.
import types
from collections.abc import Callable
from typing import Any

from malt.converters import directives as directive_converter
from malt.core import converter
from malt.impl import api
from malt.lang import directives
from malt.operators import py_builtins
from malt.pyct import anno

from tfcompat.framework import locations
from tfcompat.tracing.autograph import builtins, conversion, statements

_IN_CALLERS_FRAME: dict[Any, Any] = {
    eval: py_builtins.eval_in_original_context,
    super: py_builtins.super_in_original_context,
    locals: lambda _, args, scope: py_builtins.locals_in_original_context(scope),
    globals: lambda _, args, scope: py_builtins.globals_in_original_context(scope),
}


def _converted_call(
    function: Any, args: tuple[Any, ...], kwargs: dict[str, Any] | None, scope: Any = None
) -> Any:
    if isinstance(function, types.BuiltinFunctionType | type):
        if function in _IN_CALLERS_FRAME:
            return _IN_CALLERS_FRAME[function](function, args, scope)
        function = builtins.OVERLOADS.get(function, function)
    else:
        function = conversion.converted(function)
    return function(*args, **(kwargs or {}))


class _Repairs(ast.NodeTransformer):
    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.AST:
        """malt fails on `except E as e`, so the handler binds the name itself."""
        self.generic_visit(node)
        if node.name:
            node.body.insert(0, ast.parse(f"{node.name} = __import__('sys').exception()").body[0])
            node.name = None
        return node


class _OurDirective(ast.NodeVisitor):
    """Has malt read our `set_loop_options` as its own."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace

    def visit_Call(self, node: ast.Call) -> None:
        self.generic_visit(node)
        if getattr(node.func, "attr", getattr(node.func, "id", "")) == "set_loop_options":
            node.func = ast.Name("set_loop_options__", ast.Load())
            anno.setanno(node.func, directive_converter.STATIC_VALUE, directives.set_loop_options)
            self._namespace["set_loop_options__"] = directives.set_loop_options


class _Transpiler(api.PyToPy):
    def get_extra_locals(self) -> dict[str, Any]:
        extra = super().get_extra_locals()
        ours = {name: getattr(statements, name) for name in statements.OPERATORS}
        vars(extra["ag__"]).update(ours, converted_call=_converted_call)
        return extra

    def transform_ast(self, node: ast.AST, ctx: Any) -> ast.AST:
        _OurDirective(ctx.info.namespace).visit(node)
        return super().transform_ast(_Repairs().visit(node), ctx)


_TRANSPILER = _Transpiler()
_CONTEXT = converter.ProgramContext(converter.ConversionOptions(recursive=True, optional_features=None))


def transform(function: types.FunctionType) -> Callable[..., Any]:
    result, _, source_map = _TRANSPILER.transform(function, _CONTEXT)
    for place, origin in source_map.items():
        original = locations.Location(origin.loc.filename, origin.loc.lineno, origin.function_name)
        locations.REWRITTEN[place.filename, place.lineno] = original
    return result

"""Walks a program in order, following its imports and aliases, and lists the TensorFlow names it uses."""

from __future__ import annotations

import ast
import collections
import contextlib
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from tfcompat.cli.checks import python2
from tfcompat.cli.checks.catalog import Path
from tfcompat.cli.checks.findings import Finding

ROOTS = ("tensorflow", "tfcompat")
_IMPORTERS = ("import_module", "importorskip", "__import__")
# Words in a condition which show that the program knows that a name may be absent.
_CAUTION = re.compile(
    r"hasattr|getattr|version|debug|^_?(is_?|has_?)?(py|tf)_?v?[123]\d*$|TYPE_CHECKING", re.I
)
_CAUGHT = {"AttributeError", "BaseException", "Exception", "ImportError", "ModuleNotFoundError", "NameError"}
_COMPANIONS = re.compile(r"tensorflow_(addons|datasets|gan|hub|io|probability|ranking|text|transform)")
_GONE_FROM_NUMPY = {"itemset": "array.flat[i] = v", "tostring": "array.tobytes()"}


class Alias(NamedTuple):
    path: Path
    reported: int  # A fault in this many parts of the path has been reported where the alias was made.


class Use(NamedTuple):
    path: Path
    reported: int
    line: int
    guarded: bool
    call: ast.Call | None = None


# None stands for a name that is bound to something other than TensorFlow.
Bindings = dict[str, Alias | None]


class _Scope(NamedTuple):
    names: Bindings
    parent: _Scope | None
    is_class: bool = False


def _bound_in(body: Iterable[ast.AST]) -> set[str]:
    """The names that are local to a body."""
    names: set[str] = set()
    outer: set[str] = set()
    pending = list(body)
    while pending:
        node = pending.pop()
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.Global | ast.Nonlocal):
            outer.update(node.names)
        elif isinstance(node, ast.comprehension):
            pending.append(node.iter)
        elif not isinstance(node, ast.Lambda):
            if isinstance(node, ast.ExceptHandler) and node.name:
                names.add(node.name)
            pending += ast.iter_child_nodes(node)
    return names - outer


def _words(node: ast.AST) -> Iterator[str]:
    return (word for x in ast.walk(node) if (word := getattr(x, "id", None) or getattr(x, "attr", None)))


def _is_cautious(test: ast.AST) -> bool:
    return any(map(_CAUTION.search, _words(test)))


def _text(node: ast.AST) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def _either(first: Alias | None, second: Alias | None) -> Alias | None:
    """What a name means after two branches. Of two roots, the program is written for the older."""
    if first is None or second is None or first.path == second.path:
        known = first or second
        return known if first == second or (known and set(known.path[1:]) <= {"compat", "v1", "v2"}) else None
    return next((x for x in (first, second) if x.path[-2:] == ("compat", "v1")), None)


class Walker(ast.NodeVisitor):
    """`neighbour(module, level)` gives the top-level names of one of the program's own modules, or None."""

    def __init__(
        self, star_names: Callable[[Path], Iterable[str]], neighbour: Callable[[str, int], Bindings | None]
    ) -> None:
        self.uses: list[Use] = []
        self.findings: list[Finding] = []
        self.assigned: set[Path] = set()  # What the program itself adds to TensorFlow.
        self.imports: set[tuple[str, int]] = set()  # (module, level), for each that may be the program's.
        self.installed_api: int | None = None
        self._star_names, self._neighbour = star_names, neighbour
        self._top = self._scope = _Scope({}, None)
        self._guarded = self._skips_annotations = self._has_unknown_names = False
        self._functions: collections.deque[tuple[list[Any], _Scope, bool]] = collections.deque()
        self._old_builtins: list[ast.Name] = []

    @property
    def names(self) -> Bindings:
        return self._top.names

    def walk(self, body: list[ast.stmt]) -> None:
        """A function is read last, since it sees the names that are bound after its definition."""
        self._functions.append((body, self._top, False))
        while self._functions:
            body, scope, guarded = self._functions.popleft()
            for statement in body:
                self._scope, self._guarded = scope, guarded
                try:
                    self.visit(statement)
                except RecursionError:  # A sum of hundreds of terms, say.
                    self._scope = scope
                    self._visit_flat(statement)
        for node in self._old_builtins:
            if node.id not in self.names and not self._has_unknown_names:
                self.findings.append(python2.finding(node.id, python2.BUILTINS[node.id], node.lineno))

    def _visit_flat(self, statement: ast.AST) -> None:
        inner = {x.value for x in ast.walk(statement) if isinstance(x, ast.Attribute)}
        for node in ast.walk(statement):
            if isinstance(node, ast.Attribute | ast.Name) and node not in inner:
                self._use(node)

    # Names

    def _owner(self, name: str) -> _Scope | None:
        scope: _Scope | None = self._scope
        while scope and (name not in scope.names or (scope.is_class and scope is not self._scope)):
            scope = scope.parent
        return scope

    def _bind(self, name: str, alias: Alias | None) -> None:
        scope = self._scope
        if not scope.is_class and name not in scope.names:  # `global` or `nonlocal`.
            scope = self._owner(name) or self._top
        scope.names[name] = alias

    def _meaning(self, node: ast.AST) -> Alias | None:
        names: list[str] = []
        while True:
            if isinstance(node, ast.Attribute):
                names.append(node.attr)
                node = node.value
            elif name := self._fetched_name(node):
                names.append(name)
                node = node.args[0]  # type: ignore[attr-defined]
            else:
                break
        base = None
        if isinstance(node, ast.Name) and (scope := self._owner(node.id)):
            base = scope.names[node.id]
        elif isinstance(node, ast.Call) and node.args and (module := _text(node.args[0])):
            function = getattr(node.func, "attr", None) or getattr(node.func, "id", None)
            if function in _IMPORTERS and module.partition(".")[0] in ROOTS:
                is_root = function == "__import__" and len(node.args) == 1 and not node.keywords
                base = Alias(tuple(module.split(".")[: 1 if is_root else None]), 0)
        return base and Alias((*base.path, *reversed(names)), base.reported)

    @staticmethod
    def _fetched_name(node: ast.AST) -> str | None:
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "getattr" and len(node.args) == 2:
            return _text(node.args[1])
        return None

    def _use(self, node: ast.expr, call: ast.Call | None = None) -> bool:
        if meaning := self._meaning(node):
            self.uses.append(Use(*meaning, node.end_lineno or node.lineno, self._guarded, call))
        return meaning is not None

    def visit_Name(self, node: ast.Name) -> None:
        if not isinstance(node.ctx, ast.Load):
            self._bind(node.id, None)
        elif not self._use(node) and node.id in python2.BUILTINS:
            if not self._guarded and not self._owner(node.id):
                self._old_builtins.append(node)

    def visit_Attribute(self, node: ast.Attribute) -> None:
        if isinstance(node.ctx, ast.Load) and self._use(node):
            return
        if isinstance(node.ctx, ast.Store) and (meaning := self._meaning(node)):
            self.assigned.add(meaning.path)
        self.visit(node.value)

    def visit_Call(self, node: ast.Call) -> None:
        if self._use(node):
            return
        if not self._use(node.func, node):
            self._old_method(node)
            self.visit(node.func)
        elif self.uses[-1].path == ("tfcompat", "install"):
            given = [*node.args, *(keyword.value for keyword in node.keywords)]
            self.installed_api = 2 if given and getattr(given[0], "value", None) == 2 else 1
        for argument in (*node.args, *node.keywords):
            self.visit(argument)

    def _old_method(self, node: ast.Call) -> None:
        """Only warnings, since the owner's type is not known."""
        name = node.func.attr if isinstance(node.func, ast.Attribute) and not self._guarded else ""
        if name in python2.METHODS and len(node.args) == (name == "has_key"):
            self.findings.append(
                python2.finding(f"dict.{name}", python2.METHODS[name], node.lineno, "warning")
            )
        elif name in _GONE_FROM_NUMPY and bool(node.args) == (name == "itemset"):
            message, advice = f"NumPy's arrays no longer have {name}", f"Write {_GONE_FROM_NUMPY[name]}."
            self.findings.append(Finding("warning", "numpy", name, message, advice, node.lineno))

    def visit_BinOp(self, node: ast.BinOp) -> None:
        if isinstance(node.op, ast.RShift) and getattr(node.left, "id", None) == "print":
            self.findings.append(python2.finding("`print >>file`", "print(..., file=file)", node.lineno))
        self.generic_visit(node)

    def _assign(self, targets: list[ast.expr], value: ast.expr) -> None:
        self.visit(value)
        pairs = [(target, value) for target in targets]
        if isinstance(value, ast.Tuple) and isinstance(targets[0], ast.Tuple):
            if len(targets) == 1 and len(value.elts) == len(targets[0].elts):
                pairs = list(zip(targets[0].elts, value.elts))
        for target, meaning in [(target, self._meaning(each)) for target, each in pairs]:
            self.visit(target)
            if meaning and isinstance(target, ast.Name):
                self._bind(target.id, Alias(meaning.path, len(meaning.path)))

    def visit_Assign(self, node: ast.Assign) -> None:
        self._assign(node.targets, node.value)

    def visit_NamedExpr(self, node: ast.NamedExpr) -> None:
        self._assign([node.target], node.value)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self._assign([node.target], node.value)

    # Imports

    def _other_import(self, module: str, line: int) -> None:
        root = module.partition(".")[0]
        if root in python2.MODULES and not self._guarded and self._neighbour(root, 0) is None:
            self.findings.append(python2.finding(f"the module {root}", python2.MODULES[root], line))
        elif _COMPANIONS.fullmatch(root):
            message = f"{root} is a package of its own, whose use of TensorFlow is not checked"
            advice = "Install it with `pip install --no-deps`, and check its folder too."
            self.findings.append(Finding("warning", "package", root, message, advice, line))

    def visit_Import(self, node: ast.Import) -> None:
        for each in node.names:
            path = tuple(each.name.split("."))
            meant = path if each.asname else path[:1]
            if path[0] in ROOTS:
                self.uses.append(Use(path, 0, each.lineno, self._guarded))
            else:
                self._other_import(each.name, each.lineno)
                self.imports.add((each.name, 0))
            self._bind(each.asname or path[0], Alias(meant, len(meant)) if path[0] in ROOTS else None)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        module = node.module or ""
        if not node.level and module.partition(".")[0] in ROOTS:
            self._import_from_tensorflow(tuple(module.split(".")), node.names)
            return
        if module == "__future__":
            self._skips_annotations |= any(each.name == "annotations" for each in node.names)
        elif not node.level:
            self._other_import(module, node.lineno)
        self.imports |= {(f"{module}.{x}", node.level) for x in ["", *(each.name for each in node.names)]}
        theirs = self._neighbour(module, node.level)
        for each in node.names:
            if each.name != "*":
                self._bind(each.asname or each.name, (theirs or {}).get(each.name))
            elif theirs is None:
                self._has_unknown_names = True
            else:
                self._scope.names.update({name: x for name, x in theirs.items() if name[0] != "_"})

    def _import_from_tensorflow(self, module: Path, names: list[ast.alias]) -> None:
        for each in names:
            path = module if each.name == "*" else (*module, each.name)
            self.uses.append(Use(path, 0, each.lineno, self._guarded))
            if each.name == "*":
                self._scope.names.update({x: Alias((*path, x), len(path)) for x in self._star_names(path)})
            else:
                self._bind(each.asname or each.name, Alias(path, len(path)))

    # Scopes

    def _visit_function(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> None:
        given = node.args
        parameters = [*given.posonlyargs, *given.args, *given.kwonlyargs]
        parameters += filter(None, [given.vararg, given.kwarg])
        evaluated = [*given.defaults, *given.kw_defaults, *getattr(node, "decorator_list", ())]
        if not self._skips_annotations:
            evaluated += [*(x.annotation for x in parameters), getattr(node, "returns", None)]
        self._visit_all(filter(None, evaluated))
        body: list[Any] = [node.body] if isinstance(node, ast.Lambda) else node.body
        names: Bindings = dict.fromkeys({x.arg for x in parameters} | _bound_in(body))
        self._functions.append((body, _Scope(names, self._scope), self._guarded))
        if not isinstance(node, ast.Lambda):
            self._bind(node.name, None)

    visit_FunctionDef = visit_AsyncFunctionDef = visit_Lambda = _visit_function

    def visit_ClassDef(self, node: ast.ClassDef) -> None:
        self._visit_all([*node.decorator_list, *node.bases, *node.keywords])
        self._visit_inside(_Scope({}, self._scope, is_class=True), node.body)
        self._bind(node.name, None)

    def _visit_comprehension(self, node: Any) -> None:
        self.visit(node.generators[0].iter)
        names: Bindings = dict.fromkeys(_bound_in(each.target for each in node.generators))
        parts = [x for each in node.generators for x in (each.iter, *each.ifs)][1:]
        results = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        self._visit_inside(_Scope(names, self._scope), parts + results)

    visit_ListComp = visit_SetComp = visit_DictComp = visit_GeneratorExp = _visit_comprehension

    def _visit_inside(self, scope: _Scope, nodes: Iterable[ast.AST]) -> None:
        outer, self._scope = self._scope, scope
        self._visit_all(nodes)
        self._scope = outer

    def _visit_all(self, nodes: Iterable[ast.AST]) -> None:
        for node in nodes:
            self.visit(node)

    # Branches

    @contextlib.contextmanager
    def _guard(self, applies: bool) -> Iterator[None]:
        before, self._guarded = self._guarded, self._guarded or applies
        yield
        self._guarded = before

    def _branch(self, nodes: list[Any]) -> Bindings:
        """Visits the nodes, and returns the names that they bind in place of keeping them."""
        names = self._scope.names
        before = dict(names)
        self._visit_all(nodes)
        bound = {name: x for name, x in names.items() if name not in before or before[name] != x}
        names.clear()
        names.update(before)
        return bound

    def visit_If(self, node: ast.If) -> None:
        with self._guard(_is_cautious(node.test)):
            self.visit(node.test)
            first, second = self._branch(node.body), self._branch(node.orelse)
        both = {name: _either(first[name], second[name]) for name in first.keys() & second.keys()}
        self._scope.names.update(first | second | both)

    def visit_IfExp(self, node: ast.IfExp) -> None:
        with self._guard(_is_cautious(node.test)):
            self.generic_visit(node)

    def visit_BoolOp(self, node: ast.BoolOp) -> None:
        with self._guard(_is_cautious(node.values[0])):
            self.generic_visit(node)

    def visit_Try(self, node: ast.Try) -> None:
        """A handler is taken to be the fallback, so what the body binds is what counts."""
        with self._guard(any(not x.type or _CAUGHT & set(_words(x.type)) for x in node.handlers)):
            self._visit_all(node.body)
            for handler in node.handlers:
                fallback = self._branch([*filter(None, [handler.type]), *handler.body])
                for name, alias in fallback.items():
                    self._scope.names.setdefault(name, alias)
        self._visit_all([*node.orelse, *node.finalbody])

    def visit_For(self, node: ast.For) -> None:
        self._visit_all([node.iter, node.target, *node.body, *node.orelse])

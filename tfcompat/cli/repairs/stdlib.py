"""What the standard library has removed."""

from __future__ import annotations

import collections.abc
import importlib
import importlib.machinery
import importlib.util
import sys
from types import ModuleType
from typing import Any

from tfcompat.cli.repairs.restore import restore, restore_aliases


def _collections(module: Any) -> None:
    restore_aliases(module, " ".join(set(collections.abc.__all__) - {"ByteString"}), collections.abc)


def _inspect(inspect: Any) -> None:
    arg_spec = collections.namedtuple("ArgSpec", "args varargs keywords defaults", module="inspect")  # type: ignore[name-match]

    def getargspec(func: Any) -> Any:
        full = inspect.getfullargspec(func)
        return arg_spec(full.args, full.varargs, full.varkw, full.defaults)

    restore(inspect, ArgSpec=arg_spec, getargspec=getargspec)


def _time(time: Any) -> None:
    restore(time, clock=time.perf_counter if sys.platform == "win32" else time.process_time)


def _gcd(a: Any, b: Any) -> Any:
    """Unlike `math.gcd`, takes fractions and has the sign of `b`."""
    return _gcd(b, a % b) if b else a


def _unittest(unittest: Any) -> None:
    def assertDictContainsSubset(self: Any, subset: Any, dictionary: Any, msg: Any = None) -> None:
        self.assertEqual(dict(subset), {key: dictionary[key] for key in subset if key in dictionary}, msg)

    def makeSuite(testCaseClass: Any, prefix: str = "test") -> Any:
        loader = unittest.TestLoader()
        loader.testMethodPrefix = prefix
        return loader.loadTestsFromTestCase(testCaseClass)

    restore(unittest, makeSuite=makeSuite)
    restore(unittest.TestCase, assertDictContainsSubset=assertDictContainsSubset)
    restore_aliases(
        unittest.TestCase,
        """assertEquals=assertEqual assertNotEquals=assertNotEqual assert_=assertTrue
        assertAlmostEquals=assertAlmostEqual assertNotAlmostEquals=assertNotAlmostEqual
        assertRaisesRegexp=assertRaisesRegex assertRegexpMatches=assertRegex
        assertNotRegexpMatches=assertNotRegex failUnless=assertTrue failIf=assertFalse
        failUnlessEqual=assertEqual failIfEqual=assertNotEqual failUnlessRaises=assertRaises
        failUnlessAlmostEqual=assertAlmostEqual failIfAlmostEqual=assertNotAlmostEqual""",
    )


def _load_source(name: str, pathname: str) -> ModuleType:
    loader = importlib.machinery.SourceFileLoader(name, pathname)
    spec = importlib.util.spec_from_file_location(name, pathname, loader=loader)
    assert spec is not None
    module = sys.modules.setdefault(name, importlib.util.module_from_spec(spec))
    exec(loader.source_to_code(loader.get_data(pathname), pathname), vars(module))
    return module


REPAIRS = {
    "base64": lambda module: restore_aliases(module, "encodestring=encodebytes decodestring=decodebytes"),
    "collections": _collections,
    "fractions": lambda module: restore(module, gcd=_gcd),
    "imp": lambda module: restore(
        module, reload=importlib.reload, load_source=_load_source, new_module=ModuleType
    ),
    "inspect": _inspect,
    "pipes": lambda module: restore_aliases(module, "quote", importlib.import_module("shlex")),
    "threading": lambda module: restore_aliases(module.Thread, "isAlive=is_alive"),
    "time": _time,
    "unittest": _unittest,
}
REMOVED_MODULES = ["imp", "pipes"]

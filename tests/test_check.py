"""`tfcompat check`, and the coverage page."""

import json
import os
import re
import runpy
import textwrap
from pathlib import Path

import pytest
from casekit import DATA
from hypothesis import given, settings
from hypothesis import strategies as st
from programs import ROOT, python, write

from tfcompat.cli.checks import catalog, differences, findings, project, sources
from tfcompat.cli.main import main
from tfcompat.framework import protos

TF = "import tensorflow as tf\n"


def check(*paths, api=None):
    return [x for x in project.check(paths, api).findings if x.level != "note"]


def in_source(folder, source, name="a.py", api=None):
    data = source if isinstance(source, bytes) else textwrap.dedent(source).encode()
    (folder / name).write_bytes(data)
    return check(folder / name, api=api)


def notebook(*cells):
    return json.dumps(
        {"cells": [{"cell_type": kind, "source": text.splitlines(True)} for kind, text in cells]}
    )


# In each of these, the lines that end in `#!` are errors, those in `#?` warnings, and no others.
MARKED = {
    "imports": """
        import tensorflow, tensorflow.compat.v1 as v1, tensorflow.nn
        import tensorflow.lite  #!
        from tensorflow import (nn,
            nope,  #!
        )
        from tensorflow.python.ops import array_ops as ops
        tensorflow.nn.relu, v1.Session, nn.relu, ops.reshape, nope.said_already
        tensorflow.nn.nope  #!
        v1.nope  #!
        ops.nope  #!
        """,
    "aliases": """
        import tensorflow as tf
        tf = tf.compat.v1
        slim, rnn = tf.contrib.slim, tf.nn.rnn_cell
        slim.conv2d, rnn.GRUCell, tf.flags.FLAGS.anything, tf.float32.max, tf.GraphKeys.LOSSES
        slim.nope  #!
        rnn.nope  #!
        tf.GraphKeys.NOPE  #!
        getattr(tf, "nope")  #!
        getattr(tf, "nope", None)
        __import__("tensorflow").nope  #!
        tf.mine = 1
        tf.mine.anything
        f"{tf.nope}"  #!
        "tf.nope"  # tf.nope
        """,
    "stars": """
        from tensorflow import *
        nn.relu, unrelated
        nn.nope  #!
        load_op_library("x.so")  #!
        """,
    "ourselves": """
        import tfcompat as tf
        import tfcompat.v2 as two
        tf.install, tf.to_jax, tf.Session, two.random.set_seed
        tf.nope  #!
        two.placeholder  #!
        """,
    "scopes": """
        def early():
            return tf.nope  #!
        import tensorflow as tf
        layers = tf.contrib.layers
        def shadows(tf):
            layers = []
            layers.append(tf.anything)
        class Model:
            layers = []
            layers.append(1)
            def build(self):
                return layers.nope  #!
        [tf.anything for tf in ()], lambda tf: tf.anything
        for layers in ():
            layers.anything
        layers = tf.layers
        """,
    "guards": """
        try:
            import tensorflow.compat.v1 as tf
        except ImportError:
            tf = None
        try:
            tf.nope  #?
        except AttributeError:
            pass
        try:
            tf.nope  #!
        except tf.errors.OutOfRangeError:
            pass
        if hasattr(tf, "nope"):
            tf.nope  #?
        from tensorflow.python import debug as tf_debug
        if FLAGS.debug:
            tf_debug.LocalCLIDebugWrapperSession  #?
        if FLAGS.export:
            tf.contrib.tensorrt  #!
        """,
    "calls": """
        import tensorflow as tf
        tf.concat(1, [a, b]), tf.mul(a, b), tf.reverse(x, [1]), tf.zeros(*args), tf.Variable(1, shape=[])
        tf.concat(concat_dim=1, values=[a, b])  #!
        tf.reshape(x)  #!
        tf.nn.softmax_cross_entropy_with_logits(logits, y)  #!
        tf.reverse(x, [False, True])  #!
        tf.zeros_initializer([3])  #!
        tf.nn.nce_loss(w, b, embed, train_labels, 5, 10)  #?
        tf.nn.nce_loss(w, b, train_labels, embed, 5, 10)
        tf.contrib.training.HParams(hparam_def=None), tf.contrib.training.HParams(hparam_def=make())  #!
        """,
    "python_2": '''
        import tensorflow as tf
        import cPickle  #!
        print "a", tf.Session  #!
        print("a print b" % 0.05, 1e-07), """
        print "inside a string"
        """
        if x: print >>f, 1  #!
        exec "x"  #!
        try: raise E, "m"  #!
        except (A, B), e: pass  #!
        `x`  #!
        x <> 10L  #!
        0755  #!
        ur"\\N"  #!
        f(lambda (a, b): a)  #!
        def g(x, (a, b)): pass  #!
        def h(x=(a, b)): pass
        xrange(3)  #!
        d.iteritems()  #?
        tf.nope  #!
        ''',
    "both_pythons": """
        import six
        from six.moves import xrange
        if six.PY2:
            import cPickle
            text = unicode
        try:
            raw_input
        except NameError:
            pass
        def f(long): return long, xrange, six.iteritems(d)
        print >> f, "this parses"  #!
        """,
    "broken": """
        import tensorflow as tf
        def f(:  #!
            tf.nope(1, 2  #!
        tf.Session
        tf.nope  #!
        """,
}


@pytest.mark.parametrize("source", MARKED.values(), ids=MARKED)
def test_marked_lines(tmp_path, source):
    levels = {"#!": "error", "#?": "warning"}
    marks = {(n, levels[line[-2:]]) for n, line in enumerate(source.split("\n"), 1) if line[-2:] in levels}
    assert {(x.line, x.level) for x in in_source(tmp_path, source)} == marks


@pytest.mark.parametrize(
    ("use", "api", "kind", "words"),
    [
        ("tf.reduce_men", 1, "unknown", "Did you mean reduce_mean?"),
        ("tf.contrib.ffmpeg", 1, "missing", "tfcompat lacks tf.contrib.ffmpeg"),
        ("tf.placeholder", 2, "other-api", "tf.compat.v1.placeholder"),
        ("tf.lite.TFLiteConverter", 2, "left-out", "TensorFlow Lite"),
        ("tf.load_op_library('x.so')", 1, "custom-op", "register_op"),
        ("tf.concat(x, concat_dim=1)", 2, "argument", "Write `axis`"),
    ],
)
def test_kind_and_advice(tmp_path, use, api, kind, words):
    (found,) = in_source(tmp_path, TF + use, api=api)
    assert found.kind == kind and words in found.message + found.advice


def test_modules_share_aliases_and_their_programs_api(tmp_path):
    write(
        tmp_path,
        {
            "old/main.py": "from ops import *\nfrom lib.compat import slim\ntf.Session\ntf.nope\nslim.nope",
            "old/ops.py": TF + "import main\ntf.function, tf.log",
            "old/lib/compat.py": TF + "slim = tf.contrib.slim",
            "new/main.py": TF + "import util\ntf.GradientTape",
            "new/util.py": TF + "tf.random.set_seed",
        },
    )
    report = project.check([tmp_path])
    assert [(Path(x.file).name, x.line) for x in report.findings] == [("main.py", 4), ("main.py", 5)]
    assert {(Path(name).relative_to(tmp_path).parts[0], api) for name, api in report.apis.items()} == {
        ("old", 1),
        ("new", 2),
    }


@pytest.mark.parametrize(
    ("head", "encoding", "newline", "refused"),
    [
        ("# é", "utf-8-sig", "\r\n", False),
        ("# é", "utf-8", "\r", False),
        ("# é coding: latin-1", "latin-1", "\r\n", False),
        ("# é", "latin-1", "\n", True),
        ("# coding: nonesuch", "ascii", "\n", True),
        ("# coding: hex", "ascii", "\n", True),
        ("# é", "utf-16", "\r\n", True),
    ],
)
def test_encodings(tmp_path, head, encoding, newline, refused):
    data = f"{head}\n{TF}tf.nope\n".replace("\n", newline).encode(encoding)
    expected = [("encoding", 1)] * refused + [("unknown", 3)]
    assert [(x.kind, x.line) for x in in_source(tmp_path, data)] == expected


def test_notebooks(tmp_path):
    text = notebook(
        ("markdown", "tf.nope"),
        ("code", "%tensorflow_version 1.x\n!pip install -q \\\n  numpy 'tensorflow==1.15'\n" + TF),
        ("code", "%%bash\necho tf.nope ("),
        (
            "code",
            "%%time\nnames = !ls\nif names:\n    !echo it's\n    x = (5\n % 2)\n%time tf.nope()\ntf.abs?",
        ),
        ("code", "print 'old', tf.lite"),
    )
    found = [(x.cell, x.line, x.kind) for x in in_source(tmp_path, text.encode(), "a.ipynb")]
    assert found == [(2, 1, "pin"), (2, 3, "pin"), (4, 7, "unknown"), (5, 1, "python-2"), (5, 1, "left-out")]
    old = {"worksheets": [{"cells": [{"cell_type": "code", "input": [TF, "tf.nope"]}]}]}
    assert [(x.cell, x.line) for x in in_source(tmp_path, json.dumps(old), "b.ipynb")] == [(1, 2)]


PINS = {
    "requirements-gpu.txt": "tensorflow-hub\n# tensorflow\nTensorFlow_GPU >= 1.4, <2 ; os_name == 'posix'",
    "requirements/base.in": "numpy\ntensorboard\nhttps://x.example/tensorflow-1.4.0-cp36-none-any.whl",
    "setup.py": "setup(keywords=['tensorflow'],\n  extras_require={'tensorflow': [\n'tensorflow']})",
    "setup.cfg": "[options]\ninstall_requires =\n    tensorflow<2\n[metadata]\nkeywords = tensorflow",
    "pyproject.toml": "[project]\nkeywords = ['tensorflow']\ndependencies = ['six', \"tensorflow~=1.15\"]",
    "poetry/pyproject.toml": "[tool.poetry.dependencies]\ntensorflow-hub = '*'\ntensorflow = '^1.15'",
    "Pipfile": "[packages]\nnumpy = '*'\n\"tensorflow-gpu\" = {version = '==1.12'}",
    "environment.yml": "name: tensorflow\ndependencies:\n  - conda-forge::tensorflow=1.14=mkl\n  - six",
}


def test_pins(tmp_path):
    write(tmp_path, PINS | {"labels.yml": "tags:\n  - tensorflow", "notes.txt": "tensorflow"})
    found = sorted((Path(x.file).relative_to(tmp_path).as_posix(), x.line, x.kind) for x in check(tmp_path))
    assert found == sorted((name, 3, "pin") for name in PINS)


def test_graph_files(tmp_path):
    graph = protos.GraphDef(node=[{"name": n, "op": op} for n, op in zip("abc", ["Const", "call", "Mine"])])
    graph.library.function.add(signature={"name": "call"}, node_def=[{"name": "d", "op": "TRTEngineOp"}])
    meta = protos.MetaGraphDef(graph_def=graph)
    (tmp_path / "model").mkdir()
    for name, data in {
        "frozen.pb": graph.SerializeToString(),
        "graph.pbtxt": str(graph).encode(),
        "model.ckpt.meta": meta.SerializeToString(),
        "model/saved_model.pb": protos.SavedModel(meta_graphs=[meta]).SerializeToString(),
    }.items():
        assert [x.name for x in in_source(tmp_path, data, name)] == ["Mine", "TRTEngineOp"]
        assert [(x.kind, x.level) for x in in_source(tmp_path, data[:-3], name)] == [("unread", "error")]
    write(tmp_path, {"more/labels.pbtxt": "item { id: 1 }", "more/op.cc": '\nREGISTER_OP("Mine")'})
    assert [(x.kind, x.line) for x in check(tmp_path / "more")] == [("custom-op", 2)]


def test_graphs_that_tensorflow_wrote_are_clean():
    graphs = [
        path for path in Path(DATA).rglob("*") if path.name == "saved_model.pb" or path.suffix == ".meta"
    ]
    assert graphs and check(*graphs) == []


@pytest.mark.skipif(os.name != "posix", reason="needs links and named pipes")
def test_nothing_in_a_folder_is_fatal(tmp_path):
    write(
        tmp_path,
        {"env/pyvenv.cfg": "", "env/x.py": "(", ".git/x.py": "(", "bad.ipynb": "{", "odd.ipynb": "[]"},
    )
    write(
        tmp_path, {"deep.py": TF + "tf.nope" + " + 1" * 900, "tool": "#!/usr/bin/python\n" + TF + "tf.nope"}
    )
    (tmp_path / "junk.py").write_bytes(bytes(range(256)))
    (tmp_path / "huge.py").touch()
    os.truncate(tmp_path / "huge.py", sources.MAX_CODE + 1)
    os.mkfifo(tmp_path / "pipe.py")
    (tmp_path / "loop.py").symlink_to("loop.py")
    (tmp_path / "again").symlink_to(tmp_path)
    (tmp_path / "copy.py").symlink_to("deep.py")
    unread = dict.fromkeys("bad.ipynb odd.ipynb junk.py huge.py pipe.py loop.py".split(), "unread")
    found = sorted((Path(x.file).name, x.kind) for x in check(tmp_path))
    assert found == sorted((unread | {"deep.py": "unknown", "tool": "unknown"}).items())


PIECES = [
    *"()[]'\"`\\:;,#%!\t\n\0é ",
    '"""',
    "print ",
    "tf.",
    "lambda ",
    "def f",
    "except ",
    "import ",
    "x",
    "0",
]


@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_no_damage_hides_the_lines_before_it(tmp_path_factory, junk):
    folder = tmp_path_factory.getbasetemp()
    text = f"{TF}tf.nope\n#{'-' * 1000}\n{junk}"
    for name, source in (("junk.py", text), ("junk.ipynb", notebook(("code", text)))):
        found = in_source(folder, source.encode(), name)
        assert ("tf.nope", 2) in [(x.name, x.line) for x in found]
        assert all(1 <= x.line <= text.count("\n") + 1 for x in found)


def test_command_line(tmp_path, capsys):
    def status(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(["check", *map(str, arguments)])
        return ended.value.code

    write(tmp_path, {"a.py": TF + "open('ran', 'w')\ntf.set_random_seed(1)\ntf.set_random_seed(2)"})
    assert (status(), status(tmp_path / "absent"), status(tmp_path, "--api", "3")) == (2, 2, 2)
    assert status(tmp_path) == 0
    assert capsys.readouterr().out.endswith("0 errors, 0 warnings, 1 note in 1 file, checked for api 1\n")
    ended = python("-m", "tfcompat", "check", "--api", "2", ".", "--json", cwd=tmp_path)
    result = json.loads(ended.stdout)
    assert (ended.returncode, result["counts"]["error"]) == (1, 2)
    assert result["files"] == [{"file": "a.py", "api": 2}] and os.listdir(tmp_path) == ["a.py"]


def test_names_from_files_stay_text():
    finding = findings.Finding("error", "op", "", "node '\x1b[2J'", "advice", file="a\nb\udce9.pb")
    first = findings.as_text(findings.Report([finding], {})).split("\n")[0]
    assert first == r"a\nb\udce9.pb: error: node '\x1b[2J'"


@pytest.mark.parametrize("row", differences.DIFFERENCES, ids=lambda row: row.keyword or row.names.split()[0])
def test_each_difference_is_of_a_real_name_and_is_in_the_docs(row):
    public = [f".{module}.{x}" for module, names in catalog.recorded(1)[0].items() for x in names]
    public += [".timeline.Timeline", ".Dataset.list_files", ".SaveOptions", ".parameterized_truncated_normal"]
    assert all(any(path.endswith(f".{name}") for path in public) for name in row.names.split())
    words = [name.rpartition(".")[2] for name in row.names.split()] + [row.keyword or "\0"]
    words += {"svd": ["singular vectors"], "GPUOptions": ["GPU memory"]}.get(words[0], [])
    assert any(word in (ROOT / row.page).read_text() for word in words)


@pytest.mark.parametrize("api", [1, 2])
def test_the_coverage_page_claims_no_more_than_there_is(api):
    """A new name does not fail this; `python docs/write_coverage.py` brings the page up to date."""
    script = runpy.run_path(str(ROOT / "docs" / "write_coverage.py"))
    section = script["PAGE"].read_text().split("## TensorFlow ")[api]
    absent = re.search(r"\*\*Absent.*?\n\n", section, re.DOTALL)[0]
    for row in script["rows"](api):
        assert f"`{row.module}`" in section
        if partial := re.search(rf"\| `{re.escape(row.module)}` \| (\d+) of {row.total} ", section):
            assert int(partial[1]) <= row.total - len(row.lacking)
        elif f"`{row.module}`" not in absent:
            assert not row.lacking

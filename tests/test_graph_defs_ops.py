"""Every op is written as TensorFlow 1.15 defines it, or `translations` says how it differs."""

import gzip
import os

import casekit
import pytest

from tfcompat.builders.importing.nodes import RENAMED
from tfcompat.framework import node_defs, protos, registry
from tfcompat.framework.graph_defs import op_defs, translations

with gzip.open(os.path.join(casekit.DATA, "tf1", "ops.pb.gz")) as file:
    THEIRS = {op.name: op for op in protos.OpList.FromString(file.read()).op}
OURS = {name: op_defs.find(name) for name in registry.OPS}


def arguments(side):
    return [(x.type, x.type_attr, x.number_attr, x.type_list_attr, x.is_ref) for x in side]


def differences(name):
    ours, theirs = op_defs.to_proto(OURS[name]), THEIRS[name]
    if arguments(ours.input_arg) != arguments(theirs.input_arg) and name not in translations.OUR_ATTRS:
        yield "inputs"
    if arguments(ours.output_arg) != arguments(theirs.output_arg) and name not in translations.OUR_ATTRS:
        yield "outputs"
    if [x.name for x in ours.output_arg] != [x.name for x in theirs.output_arg]:
        yield "the names of outputs"
    mine = {attr.name: attr for attr in ours.attr}
    for attr in theirs.attr:
        if attr.name not in mine or mine[attr.name].type != attr.type:
            yield f"lacks {attr.name}: {attr.type}"
        elif attr.HasField("default_value") and attr.type != "tensor":
            values = [node_defs.from_attr_value(x.default_value) for x in (attr, mine[attr.name])]
            if not mine[attr.name].HasField("default_value") or repr(values[0]) != repr(values[1]):
                yield f"the default of {attr.name}"
    for extra in (
        set(OURS[name].attrs) - {x.name for x in theirs.attr} - {*translations.OUR_ATTRS.get(name, ())}
    ):
        yield f"has {extra}"


def test_ops_that_tensorflow_lacks_are_in_the_table():
    unlisted = [name for name in OURS if name not in THEIRS and name not in translations.OUR_OPS]
    assert sorted(unlisted) == sorted(translations.OPTIONAL_OPS)


def test_other_ops_have_tensorflows_signatures():
    plain = [name for name in OURS if name in THEIRS]
    assert {name: found for name in plain if (found := list(differences(name)))} == {}


def test_retired_ops_are_in_the_table():
    retired = {
        name: THEIRS[name].deprecation.version
        for name in OURS
        if name in THEIRS and THEIRS[name].HasField("deprecation")
    }
    assert retired == {name: version for name, version in translations.RETIRED.items() if name in OURS}


@pytest.mark.parametrize(("old", "new"), RENAMED.items())
def test_a_renamed_op_is_the_same_op(old, new):
    assert arguments(THEIRS[old].input_arg) == arguments(THEIRS[new].input_arg)
    assert {attr.name for attr in THEIRS[old].attr} <= set(OURS[new].attrs)


@pytest.mark.parametrize("name", [*translations.OUR_OPS, *translations.OUR_ATTRS])
def test_the_table_holds_only_real_differences(name):
    assert name in OURS
    theirs = {attr.name for attr in THEIRS[name].attr} if name in translations.OUR_ATTRS else None
    assert name not in THEIRS if theirs is None else theirs.isdisjoint(translations.OUR_ATTRS[name])

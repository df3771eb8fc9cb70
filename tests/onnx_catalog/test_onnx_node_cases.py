"""The references against the standard's own examples, which the installed onnx package generates."""

import tomllib
import warnings
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
import pytest

import opconform
from opconform.spec.arguments import argument_names
from opconform.spec.catalog import catalog
from opconform.tensors.dtypes import DTYPES, finfo, is_float

onnx = pytest.importorskip("onnx")
pytestmark = pytest.mark.slow

DEPARTURES = tomllib.loads(Path(__file__).with_name("departures.toml").read_text())
NAMES = [name for name in catalog().namespaced if name.startswith("onnx:")]
# Most cases of these are written for an earlier opset, whose calls mean the same in the spec's.
ONLY_EXTENDED_SINCE = {"onnx:Attention": 23}


def as_array(value):
    return onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else np.asarray(value)


def is_covered(case):
    """One node of the catalog at the opset that its spec follows, on tensors of the table's types."""
    graph = case.model.graph
    if len(graph.node) != 1 or graph.node[0].domain or f"onnx:{graph.node[0].op_type}" not in NAMES:
        return False
    name = f"onnx:{graph.node[0].op_type}"
    opset = next(one.version for one in case.model.opset_import if not one.domain)
    return (
        all(one.type.HasField("tensor_type") for one in (*graph.input, *graph.output))
        and all(as_array(x).dtype.name in DTYPES for side in case.data_sets[0] for x in side)
        and opset >= ONLY_EXTENDED_SINCE.get(name, catalog().operator(name).spec.opset)
    )


def collected():
    from onnx.backend.test.case.node import collect_testcases

    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        return list(filter(is_covered, collect_testcases(None)))


def called(case, inputs):
    (node,), graph = case.model.graph.node, case.model.graph
    name, given = f"onnx:{node.op_type}", dict(zip([one.name for one in graph.input], inputs, strict=True))
    attrs = {one.name: onnx.helper.get_attribute_value(one) for one in node.attribute}
    outputs = catalog().operator(name).spec.outputs
    if wanted := [
        own for own, used in zip(outputs, node.output, strict=False) if used and outputs[own].optional
    ]:
        attrs["outputs"] = wanted
    results = opconform.call(name, *(as_array(given[one]) if one else None for one in node.input), **attrs)
    return results if isinstance(results, tuple) else (results,)


def mismatch(case):
    try:
        for inputs, outputs in case.data_sets:
            for found, wanted in zip(called(case, inputs), map(as_array, outputs), strict=True):
                assert (found.dtype, found.shape) == (wanted.dtype, wanted.shape)
                if not is_float(found.dtype):
                    np.testing.assert_array_equal(found, wanted)
                    continue
                # The suite's tolerance is finer than the steps of a 16-bit type.
                rtol = max(case.rtol, 2 * float(finfo(found.dtype).eps) * (found.itemsize == 2))
                np.testing.assert_allclose(found.astype(float), wanted.astype(float), rtol, case.atol)
    except (AssertionError, ValueError) as error:
        return " ".join(str(error).split())[:300] or "another type or shape"
    return None


def test_the_references_give_the_standards_examples_or_say_why_not():
    """It is one test, since every process that ran a part of it would generate all the cases."""
    cases = collected()
    failed = {case.name: text for case in cases if (text := mismatch(case))}
    unexplained = {
        name: text for name, text in failed.items() if not any(fnmatchcase(name, one) for one in DEPARTURES)
    }
    assert not unexplained, "\n".join(f"{name}: {text}" for name, text in unexplained.items())
    stale = [
        case.name
        for case in cases
        for one in DEPARTURES
        if fnmatchcase(case.name, one) and case.name not in failed
    ]
    stale += [one for one in DEPARTURES if not any(fnmatchcase(name, one) for name in failed)]
    assert not stale
    assert all(DEPARTURES.values())
    assert {f"onnx:{case.model.graph.node[0].op_type}" for case in cases} == set(NAMES)
    print(f"{len(cases) - len(failed)} of {len(cases)} cases of {len(NAMES)} operators are reproduced")


def standard_types(schema, parameter):
    constraints = {one.type_param_str: one.allowed_type_strs for one in schema.type_constraints}
    names = [
        text.removeprefix("tensor(")[:-1]
        for text in constraints.get(parameter.type_str, [parameter.type_str])
    ]
    ours = {
        "float": "float32",
        "double": "float64",
        "float8e4m3fn": "float8_e4m3fn",
        "float8e5m2": "float8_e5m2",
    }
    return {ours.get(name, name) for name in names}


@pytest.mark.parametrize("name", NAMES)
def test_a_spec_has_the_standards_signature(name):
    operator = catalog().operator(name)
    spec = operator.template or operator.complete.spec
    schema = onnx.defs.get_schema(name.removeprefix("onnx:"), spec.opset)
    assert schema.since_version == spec.opset
    assert len(argument_names(spec)) == len(schema.inputs) and len(spec.outputs) == len(schema.outputs)
    if not operator.template:
        assert argument_names(spec) == [one.name for one in schema.inputs]
    own = {key for key, kind in spec.attributes.items() if kind.input is None and kind.type != "outputs"}
    assert own == set(schema.attributes)
    for key, parameter in zip(argument_names(spec), schema.inputs, strict=True):
        if tensor := spec.inputs.get(key):
            assert set(spec.dtypes.get(tensor.dtype, [tensor.dtype])) <= standard_types(schema, parameter)
            assert tensor.optional == (parameter.option.name == "Optional")

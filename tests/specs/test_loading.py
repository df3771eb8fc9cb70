"""A bad spec gets file, line and cause; a good one is read however it was saved."""

import pytest

from opconform.errors import InputError
from opconform.spec.catalog import catalog, load_catalog
from opconform.spec.expression import evaluate

SPEC = """\
name: shift
summary: Add a constant.
reference: opconform_reference.scalar:mul_scalar
dtypes: {T: floats}
inputs: {data: {}}
attributes:
  epsilon: {type: float, default: 1e-8}
shapes:
  - {data: "*s", output: "*s"}
storage:
  - {in: [default], out: [dense]}
  - {in: [csr], out: [csr], pattern: same, when: epsilon == 0}
requests: [write, null]
"""


def load(tmp_path, text, encoding="utf-8"):
    (tmp_path / "shift.yaml").write_bytes(text.encode(encoding))
    return load_catalog([tmp_path]).specs["shift"]


def test_an_exponent_without_a_point_is_a_number_and_null_is_a_request(tmp_path):
    spec = load(tmp_path, SPEC)
    assert spec.attributes["epsilon"].default == 1e-8
    assert spec.requests == ("write", "null")


@pytest.mark.parametrize(
    ("newline", "encoding"), [("\r\n", "utf-8"), ("\n", "utf-8-sig"), ("\r\n", "utf-16")]
)
def test_line_ends_and_byte_order_marks_change_nothing(tmp_path, newline, encoding):
    assert load(tmp_path, SPEC.replace("\n", newline), encoding) == load(tmp_path, SPEC)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("summary:", "sumary:", r":2: .*unknown key 'sumary'\. Did you mean 'summary'"),
        ("type: float", "typ: float", r":7: .*unknown key 'typ'\. Did you mean 'type'"),
        ("type: float", "type: flaot", r":7: .*Did you mean 'float'"),
        ("{T: floats}", "{T: [flaot32]}", r":4: .*unknown dtype 'flaot32'\. Did you mean 'float32'"),
        ("in: [csr]", "in: [crs]", r":12: .*unknown storage type 'crs'\. Did you mean 'csr'"),
        ("in: [csr]", "in: [csr, csr]", r":12: .*one entry for each of data"),
        ("epsilon == 0", "epsilom == 0", r":12: .*unknown name 'epsilom'.*Did you mean 'epsilon'"),
        ("epsilon == 0", "data.__class__", r":12: .*a tensor has no '__class__'"),
        ("epsilon == 0", "epsilon ==", r":12: .*is not an expression"),
        (" pattern: same,", "", r":12: .*needs `pattern`"),
        ('output: "*s"', 'output: "*t"', r":9: .*unknown name 't'"),
        ("default: 1e-8", "default: small", r":7: .*epsilon must be a number"),
        ("summary: Add a constant.\n", "", r":1: the key 'summary' is missing"),
        (
            "requests:",
            "name: again\nrequests:",
            r":13: the key 'name' is repeated; it is first set on line 1",
        ),
        ("  epsilon:", "\tepsilon:", r":7: not valid YAML.*tab"),
        ("name: ", "name:\N{NO-BREAK SPACE}", r":2: .*line 1 has a no-break space"),
        ("type: float", "type: Float", r":7: .*Did you mean 'float'"),
        (
            "requests:",
            "examples: [{inputs: {data: [[1], []]}, outputs: {}}]\nrequests:",
            r":13: .*of equal length",
        ),
        ("opconform_reference.", "opconform_referance.", r":3: .*no module 'opconform_referance'"),
        ("name: shift", "format: 2\nname: shift", r":1: .*format 2 is newer"),
        ("name: shift", "extends: _nothing\nname: shift", r":1: .*unknown template '_nothing'"),
        ("Add a constant.", "!!python/name:os.system ''", r":2: YAML tags"),
        ("Add a constant.", "[" * 50 + "]" * 50, r":2: nested deeper than the limit"),
        ("Add a constant.", "x" * (1 << 20), r": larger than the limit of 1 MiB"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_named_with_its_place(tmp_path, old, new, message):
    assert old in SPEC
    with pytest.raises(InputError, match=r"shift\.yaml" + message):
        load(tmp_path, SPEC.replace(old, new, 1))


def test_aliases_cannot_multiply_without_end(tmp_path):
    bomb = "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
    with pytest.raises(InputError, match="aliases expand past the limit"):
        load(tmp_path, bomb)


def test_a_mistake_in_a_template_is_placed_in_the_template(tmp_path):
    (tmp_path / "_family.yaml").write_text("tags: [a]\ninplace: [dato]\n")
    with pytest.raises(InputError, match=r"_family\.yaml:2: .*Did you mean 'data'"):
        load(tmp_path, "extends: _family\n" + SPEC)


def test_a_template_merges_mappings_and_yields_the_rest(tmp_path):
    (tmp_path / "_family.yaml").write_text("requests: [add]\nattributes: {gain: {type: float}}\n")
    spec = load(tmp_path, "extends: _family\n" + SPEC)
    assert (list(spec.attributes), spec.requests) == (["gain", "epsilon"], ("write", "null"))


def test_numbers_in_quotes_change_nothing(tmp_path):
    plain = "format: 1\n" + SPEC.replace("1e-8", "1e-8, draw: [0.5, 2]")
    quoted = plain.replace("format: 1", "format: '1'").replace(
        "1e-8, draw: [0.5, 2]", "'1e-8', draw: ['0.5', '2']"
    )
    assert load(tmp_path, quoted) == load(tmp_path, plain)


def test_two_specs_cannot_share_a_name(tmp_path):
    (tmp_path / "other.yml").write_text(SPEC)
    with pytest.raises(InputError, match="'shift' is already defined in"):
        load(tmp_path, SPEC)


@pytest.mark.parametrize(
    "text", ["__import__('os')", "().__class__", "open('x')", "(lambda: 1)()", "9 ** 9 ** 9"]
)
def test_expressions_cannot_run_code(text):
    with pytest.raises(InputError):
        evaluate(text, {})


def test_mxnet_names_are_aliases():
    assert catalog().operator("LinearRegressionOutput.backward").name == "linear_regression_output.backward"

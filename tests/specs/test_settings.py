"""`[tool.opconform]`, however it was saved."""

import pytest

from opconform.errors import InputError
from opconform.spec.settings import settings

TEXT = """\
[project]
name = "mine"

[tool.opconform]
backends = ["mine.py", "numba"]
seed = 7
timeout = 2.5
memory-limit = 512
strict = true

[tool.opconform.backend.old]
source = "mine.py"
env = {THREADS = 1}
"""
DEFAULTS = {
    "backends": ["../mine.py", "numba"],
    "seed": 7,
    "timeout": 2.5,
    "memory_limit": 512,
    "strict": True,
}


@pytest.fixture
def read(tmp_path, monkeypatch):
    """From a directory below the project's."""

    def read(text, encoding="utf-8"):
        (tmp_path / "pyproject.toml").write_bytes(text.encode(encoding))
        (tmp_path / "mine.py").touch()
        (tmp_path / "below").mkdir()
        monkeypatch.chdir(tmp_path / "below")
        return settings()

    return read


@pytest.mark.parametrize(
    ("old", "new", "encoding"),
    [
        ("", "", "utf-8"),
        ("\n", "\r\n", "utf-8-sig"),
        ("\n", "\r\n", "utf-16"),
        (" = ", "\t=\t", "utf-8"),
        ("tool.opconform", "Tool.OpConform", "utf-8"),
        ("tool.opconform", 'tool."opconform"', "utf-8"),
        ("7\ntimeout = 2.5", '"7"\ntimeout = "2.5"', "utf-8"),
        ("true", '"True"', "utf-8"),
        ("[project]", "# café\n[project]", "cp1252"),
    ],
)
def test_the_way_it_is_saved_changes_nothing(read, old, new, encoding):
    found = read(TEXT.replace(old, new), encoding)
    assert found.option_defaults() == DEFAULTS
    assert found.backend["old"].env == {"THREADS": "1"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seed", "Seed", "unknown key 'Seed'. Did you mean 'seed'"),
        ("memory-limit", "memory_limit", "Did you mean 'memory-limit'"),
        ("source", "sorce", "backend.old.sorce: .*Did you mean 'source'"),
        ("seed = 7", 'profile = "Quick"', "Did you mean 'quick'"),
        ("2.5", "0", "timeout: .*greater than 0"),
        ("2.5", "nan", "timeout: "),
        ("true", "True", "not valid TOML.*line 9"),
        ("seed =", "seed\N{NO-BREAK SPACE}=", "line 6 has a no-break space"),
        ("seed = 7", "format = 2", "format 2 is newer"),
        ("opconform.backend.old", "OpConform.backend.old", "two spellings"),
        ("= 7", "= " + "[" * 5000 + "]" * 5000, "nested"),
        ("seed = 7", "a" + ".a" * 100_000 + " = 1", "nested"),
        ("= 7", "= " + "9" * 5000, "not valid TOML"),
        ("seed = 7", "#" * (1 << 20), "larger than the limit of 1 MiB"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_is_named(read, old, new, message):
    with pytest.raises(InputError, match=f"pyproject.toml: .*{message}"):
        read(TEXT.replace(old, new))


@pytest.mark.parametrize(
    "text", ["[tool.other\nbroken", "[dependencies]\nopconform = '1'", "\n" * 500_000], ids=len
)
def test_a_file_without_our_table_is_left_alone(read, text):
    assert read(text).option_defaults() == {}


def test_an_option_on_the_command_line_wins(project):
    (project.directory / "pyproject.toml").write_text(
        "[tool.opconform]\nbackends = 'reference'\nseed = 7\nprofile = 'thorough'"
    )
    results = project.run(
        "check", "relu", "--profile=quick", "--dtype=int8", "--storage=dense", "-j1"
    ).results()
    assert (results["backends"][0]["name"], results["runs"][0]["seed"], results["runs"][0]["profile"]) == (
        "reference",
        7,
        "quick",
    )

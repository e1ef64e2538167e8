"""Make, Ninja and CMake each read the depfile that is meant for them, whatever the folders are called."""

import os
import shutil
from pathlib import Path

import pytest

from cutlass_dsl_fixed.aot import BuildError
from cutlass_dsl_fixed.aot.writing.depfile import write_depfile
from harness import needs, sh

pytestmark = pytest.mark.once

# Ninja's own syntax has these. A name with another sign makes it build every time.
COMMON = ["a b", "a#b", "a$b", "$(x)", "a:b", "a: b", "a%b%c", "a[1]", "a\\b", "a\\ b", "a (1)", "a{é}"]
WITH_EQUALS = ["cuda=13", "a:=b", "a = b"]
RARE = ["a\tb", "a;b", "a|b", "a*b", "a?b", "a[2]", "a'b", 'a"b', "a&:b", "a\\#b", "a\\=b", "a\\%b", "a;b=c"]
EVERY = COMMON + WITH_EQUALS + RARE
LONG_AGO, TO_COME = (10**9,) * 2, (4 * 10**9,) * 2
CMAKE = """
cmake_minimum_required(VERSION 3.20)
project(p NONE)
add_custom_command(OUTPUT lib.a COMMAND touch lib.a COMMAND cp ../lib.d lib.d DEPFILE lib.d COMMENT remade)
add_custom_target(lib ALL DEPENDS lib.a)
"""


def sources_in(folders):
    paths = [Path(folder, "kern.py").absolute() for folder in folders]
    for path in paths:
        path.parent.mkdir()
        path.touch()
        os.utime(path, LONG_AGO)
    return [str(path) for path in paths]


def builds(tool, reader, sources, target="lib.a"):
    """A function that runs the tool, and says whether that made the library again."""
    if reader == "cmake":
        Path("CMakeLists.txt").write_text(CMAKE)
        sh("cmake", "-Bb", "-G", {"make": "Unix Makefiles", "ninja": "Ninja"}[tool])
        command, target = ["cmake", "--build", "b"], os.path.abspath("b/lib.a")
    else:
        Path("Makefile").write_text(f"OUT := {target}\n$(OUT):\n\t@echo remade; touch $@\ninclude lib.d\n")
        rule = "rule r\n  command = touch $out\n  description = remade\n  depfile = lib.d\n"
        Path("build.ninja").write_text(f"{rule}build {target}: r\n")
        command = [tool]
    write_depfile(Path("lib.d"), Path(target), sources, reader)
    return lambda: "remade" in sh(*command).stdout


@needs("make", "ninja", "cmake")
@pytest.mark.parametrize(
    ("tool", "reader", "folders"),
    [
        ("make", "make", EVERY),
        ("make", None, EVERY),
        ("ninja", None, COMMON + WITH_EQUALS),
        ("ninja", "ninja", [*COMMON, *WITH_EQUALS, "a[2]"]),
        ("make", "cmake", EVERY),
        ("ninja", "cmake", EVERY),
    ],
)
def test_an_edit_in_any_folder_remakes_and_a_deleted_file_stops_nothing(tool, reader, folders):
    sources_in(["a2"])  # What a[2] would match as a wildcard.
    sources = sources_in(sorted(folders, key=lambda name: "=" not in name))  # Make minds `=` most in the first.
    is_remade = builds(tool, reader, sources)
    assert [is_remade(), is_remade()] == [True, False]
    for source in sources:
        os.utime(source, TO_COME)
        assert is_remade(), source
        os.utime(source, LONG_AGO)
    for source in sources:
        if (tool, reader) != ("make", None) or "=" not in source:
            os.unlink(source)
    assert is_remade()


@needs("make", "ninja")
@pytest.mark.parametrize(("tool", "reader"), [("make", None), ("ninja", None), ("make", "make"), ("ninja", "ninja")])
def test_a_project_under_a_folder_with_an_equals_sign(tool, reader, monkeypatch):
    os.mkdir("cuda=13")
    monkeypatch.chdir("cuda=13")
    is_remade = builds(tool, reader, sources_in(["ops"]), os.path.abspath("lib.a") if reader else "lib.a")
    assert [is_remade(), is_remade()] == [True, False]
    shutil.rmtree("ops")
    assert is_remade()


@pytest.mark.parametrize("name", ["two\nlines.py", "archive(member)", "backslash\\"])
def test_what_make_cannot_express_is_refused(name):
    with pytest.raises(BuildError, match="a depfile cannot name"):
        write_depfile(Path("lib.d"), Path("lib.a"), [name])
    assert not os.path.exists("lib.d")


def test_a_depfile_that_is_a_pipe_stays_one():
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write_depfile(Path("pipe"), Path("libdemo.a"), ["a b.py"])
        assert reader.read() == "libdemo.a: \\\n  a\\ b.py\n\na\\ b.py:\n"


def test_a_depfile_is_not_written_through_a_link():
    Path("other").write_text("kept")
    os.symlink("other", "demo.d")
    write_depfile(Path("demo.d"), Path("libdemo.a"), [])
    assert (Path("other").read_text(), Path("demo.d").read_text()) == ("kept", "libdemo.a:\n")

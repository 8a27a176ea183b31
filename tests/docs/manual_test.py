"""Runs the manual, page by page, against an installed dagcast.

Blocks of sh and python run in their page's order. A comment above a block may say `file: NAME`, to save it for the
later ones, or `not run: REASON`. A block of text marked `output` must be what the sh block just above it prints, with a
line of `...` for any lines that it leaves out. Other blocks of text are not checked.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?:<!-- ([\w ]+)(?:: (.*))? -->\n)?```(\w+)\n((?s:.*?))```\n")


def is_excerpt(shown, printed):
    lines = shown.splitlines()
    pattern = "".join(r"(?:.*\n)*" if line == "..." else re.escape(line) + r"\n" for line in lines)
    return bool(set(lines) - {"...", ""}) and re.fullmatch(pattern, printed) is not None


def run_page(text, shell, folder):
    python, printed, previous_end = "", None, 0
    for block in BLOCK.finditer(text):
        mark, detail, language, code = block.groups("")
        assert mark in ("", "file", "not run", "output")
        if mark == "output":
            assert printed is not None and not text[previous_end : block.start()].strip(), f"no command above:\n{code}"
            assert is_excerpt(code, printed), f"the manual shows:\n{code}\nbut the command prints:\n{printed}"
        elif mark == "file":
            (folder / detail).parent.mkdir(exist_ok=True)
            (folder / detail).write_text(code)
        elif not mark and language == "python":
            python += code
        printed = shell("sh", code) if not mark and language == "sh" else None
        previous_end = block.end()
    shell("python", python)


@pytest.fixture
def shell(tmp_path, built, installed, python_environment):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "build").symlink_to(built)
    (tmp_path / "schemas").symlink_to(ROOT / "schemas")
    environment = os.environ | {"HOME": str(tmp_path), "PATH": f"{installed}/bin:/usr/bin:/bin"}
    environment["CMAKE_PREFIX_PATH"] = str(installed)

    def run(language, code):
        command = ["bash", "-ec", code] if language == "sh" else [sys.executable, "-c", code]
        more = python_environment if language == "python" else {}
        done = subprocess.run(command, cwd=tmp_path, env=environment | more, capture_output=True, text=True)
        assert done.returncode == 0, code + done.stdout + done.stderr
        return done.stdout

    return run


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_commands_work(page, shell, tmp_path, built):
    text = page.read_text()
    assert not re.search(r"\n\n {4}", BLOCK.sub("", text)), "an indented block would never be run"
    if re.search("--engine|calibrate", text) and not (built / "bin/dagcast-native").exists():
        pytest.skip("the other engines are not built")
    run_page(text, shell, tmp_path)


@pytest.mark.parametrize("shown", ["a\nb.\nc\n", "a\n...\n", "...\nb.\n...\n", "a\n...\nc\n"])
def test_an_output_may_leave_lines_out(shown):
    assert is_excerpt(shown, "a\nb.\nc\n")


@pytest.mark.parametrize("shown", ["a\nb.\n", "a\nc\n", "...\nb\n...\n", "..\n...\n", "...\nc\n...\na\n", "...\n", ""])
def test_a_wrong_or_empty_output_is_no_excerpt(shown):
    assert not is_excerpt(shown, "a\nb.\nc\n")


@pytest.mark.parametrize(
    ("above", "complaint"),
    [
        ("```sh\necho 2\n```\n", "the command prints"),
        ("```sh\necho 1\n```\n\nA paragraph.\n", "no command above"),
        ("<!-- not run: a reason -->\n```sh\necho 1\n```\n", "no command above"),
    ],
)
def test_a_page_fails_on_an_output_that_its_command_does_not_print(above, complaint, tmp_path):
    with pytest.raises(AssertionError, match=complaint):
        run_page(above + "\n<!-- output -->\n```text\n1\n```\n", lambda _, code: code.removeprefix("echo "), tmp_path)


def test_the_help_has_examples_that_parse(shell):
    assert re.fullmatch(r"dagcast \d+\.\d+\.\d+\n", shell("sh", "dagcast --version"))
    commands = re.findall(r"^  ([a-z]+)  ", shell("sh", "dagcast --help"), re.MULTILINE)
    assert len(commands) == 11
    for command in commands:
        usage = shell("sh", f"dagcast {command} --help")
        examples = " ".join(usage.partition("Example")[2].split())
        assert f"dagcast {command} " in examples
        assert all(flag in usage.partition("Example")[0] for flag in re.findall(r"--[\w-]+", examples))


def test_every_link_leads_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            if anchor:
                headings = re.findall("^#+ (.*)", target.read_text(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings], (
                    page,
                    anchor,
                )


def test_the_listed_packages_are_those_that_the_scripts_install():
    def words(text):
        return set(text.replace("\\\n", " ").split())

    listed = re.search(r"apt install (git (?s:.*?))```", (ROOT / "docs/install.md").read_text())[1]
    scripts = (ROOT / "scripts/common.sh").read_text()
    needed = re.findall(r"install_packages ((?:g\+\+|autoconf)(?:.*\\\n)*.*)", scripts)
    assert words(listed) - {"git", "python3-venv"} == words(" ".join(needed))


def test_the_offloader_is_short_and_takes_the_time_that_its_page_says(shell):
    text = (ROOT / "docs/writing-a-policy.md").read_text()
    block = next(block for block in BLOCK.finditer(text) if "class Offloader" in block[4])
    assert len(block[4].splitlines()) < 40
    printed = re.findall(r"[\d.]+ s$", shell("python", block[4]), re.MULTILINE)
    assert printed == re.findall(r"\d\.\d+ s", text[block.end() :])[:3] == sorted(printed, reverse=True)


def test_the_citation_names_this_version(bench):
    assert f"\nversion: {bench.run('--version').split()[1]}\n" in (ROOT / "CITATION.cff").read_text()

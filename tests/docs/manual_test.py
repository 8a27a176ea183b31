"""Runs the manual, page by page, against an installed dagcast.

Blocks of sh and python run in their page's order. A comment above a block may say `file: NAME`, to save it for the
later ones, or `not run: REASON`. A block of text is a synopsis or an output.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?:<!-- ([\w ]+): (.*) -->\n)?```(\w+)\n((?s:.*?))```\n")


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
    python = ""
    for mark, detail, language, code in BLOCK.findall(text):
        assert mark in ("", "file", "not run")
        if mark == "file":
            (tmp_path / detail).parent.mkdir(exist_ok=True)
            (tmp_path / detail).write_text(code)
        elif not mark and language == "sh":
            shell("sh", code)
        elif not mark and language == "python":
            python += code
    shell("python", python)


def test_the_help_has_examples_that_parse(shell):
    assert re.fullmatch(r"dagcast \d+\.\d+\.\d+\n", shell("sh", "dagcast --version"))
    commands = re.findall(r"^  ([a-z]+)  ", shell("sh", "dagcast --help"), re.MULTILINE)
    assert len(commands) == 9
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
    scripts = (ROOT / "scripts/common.sh").read_text() + (ROOT / "scripts/build").read_text()
    needed = re.findall(r"install_packages ((?:g\+\+|autoconf)(?:.*\\\n)*.*)", scripts)
    assert words(listed) - {"git", "python3-venv"} == words(" ".join(needed))

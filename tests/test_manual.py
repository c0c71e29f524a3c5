"""The manual's links lead somewhere, its commands are accepted, and the README's commands work."""

import re
import shlex
import subprocess
import sys

import pytest
from cyclopts import App
from pages import DOCS, example, examples

from gkadp.tools.cli import COMMANDS

PAGES = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]


def commands(script):
    lines = script.replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("gkadp ")]


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_every_documented_command_is_accepted():
    app = App(version_flags=())
    for name, (module, _) in COMMANDS.items():
        app.command(f"gkadp.tools.{module}:command", name=name)
    found = commands("".join(script for page in PAGES for script in examples(page, "sh")))
    assert len(found) > 20
    for words in found:
        app.parse_args(words, exit_on_error=False, print_error=False)


def test_the_readmes_commands_run(tmp_path):
    told = ""
    for words in commands(example("../README.md", "sh", 1)):
        if "--view" not in words:  # the browser tests cover that one
            program = [sys.executable, "-m", "gkadp.tools.cli", *words]
            told += subprocess.check_output(program, cwd=tmp_path, text=True)
    assert "held" in told.lower() and "balanced" in told.lower()
    assert "<html" in (tmp_path / "run.html").read_text("utf-8")

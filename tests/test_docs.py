"""Runs the examples in the docs, in order, in a scratch folder."""

import re
import shlex
from pathlib import Path

import pytest

from ssl_seq.cli.main import run

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md", "docs/functional.md", "docs/extending.md"])
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks, names = re.findall(r"```(python|sh)\n(.*?)```", (ROOT / page).read_text(), re.S), {"__name__": __name__}
    assert any(language == "python" for language, _ in blocks)
    for language, code in blocks:
        if language == "python":
            exec(code, names)
        else:
            for line in re.findall(r"^ssl-seq (.*)", code, re.M):
                run(shlex.split(line, comments=True))


def test_the_examples_of_extending_are_short():
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/extending.md").read_text(), re.S)
    assert [len(block.splitlines()) <= 20 for block in blocks] == [True] * 3


def test_links_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", re.sub(r"`+[^`]*`+", "", page.read_text())):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
                anchors = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
                assert anchor in anchors, f"{page.name} links to {path}#{anchor}"

"""The migration guide's examples run, and the docs' links lead somewhere."""

import re

import pytest
from programs import ROOT, output, python

PAGES = [ROOT / "README.md", ROOT / "MIGRATION.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = re.findall(r"```python\n(.*?)```", (ROOT / "MIGRATION.md").read_text(), re.DOTALL)


@pytest.mark.parametrize("source", EXAMPLES, ids=range(len(EXAMPLES)))
def test_migration_example(source):
    assert "assert" in source
    assert output(python("-c", source)) == ""


def prose(page):
    return re.sub(r"`[^`\n]*`", "", page.read_text())


def test_links_and_the_table_of_pages():
    links = {page: re.findall(r"\]\((?!https?:|#)([^)#]+)", prose(page)) for page in PAGES}
    assert [(page.name, to) for page in PAGES for to in links[page] if not (page.parent / to).exists()] == []
    assert {ROOT / to for to in links[PAGES[0]]} >= set(PAGES[1:])

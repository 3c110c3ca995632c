# SPDX-License-Identifier: BSD-3-Clause
"""A reader finds every page, and every link leads somewhere."""

import re
from pathlib import Path

import pytest

TOP = Path(__file__).parents[2]
PAGES = sorted([TOP / "README.md", *TOP.glob("doc/*.md"), *TOP.glob("test/*/README.md")])


def prose_of(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors_of(page):
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)}


def broken_links(page):
    def leads_somewhere(link):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        return target.exists() and (not anchor or anchor in anchors_of(target))
    return [link for link in re.findall(r"\]\(([^):]+)\)", prose_of(page))
            if not leads_somewhere(link)]


def test_index_lists_every_page():
    listed = set(re.findall(r"\]\(([\w-]+\.md)\)", (TOP / "doc/README.md").read_text()))
    assert listed | {"README.md"} == {page.name for page in TOP.glob("doc/*.md")}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(TOP)))
def test_links_lead_somewhere(page):
    assert broken_links(page) == []


def test_missing_page_or_heading_is_noticed(tmp_path):
    page = tmp_path / "a.md"
    page.write_text("## The `udp` link\n[1](a.md#the-udp-link) [2](#other) ![3](b.svg)\n")
    assert broken_links(page) == ["#other", "b.svg"]

"""Checks that the Chinese README has the examples, links and figures of the English pages that it translates."""

import re

import pytest


@pytest.fixture
def translation(pages, root):
    return pages[root / "README.zh-CN.md"]


@pytest.fixture
def originals(pages, root):
    return [pages[root / "README.md"], pages[root / "docs/classroom.md"]]


def find_figures(page):
    return set(re.findall(r"\d+(?:[.,]\d+)*", page.prose))


def find_link_targets(page):
    """Returns the targets of the links in `page`, except for its own headings and the READMEs."""
    return set(re.findall(r"\]\((?!#|README)([^)]+)\)", page.prose))


def test_translation_has_the_same_code_blocks(translation, originals):
    assert [block.text for block in translation.blocks] == [block.text for page in originals for block in page.blocks]


def test_translation_has_every_figure(translation, originals):
    for page in originals:
        assert find_figures(page) - find_figures(translation) == set()


def test_translation_has_the_same_links_as_the_readme(translation, pages, root):
    assert find_link_targets(translation) == find_link_targets(pages[root / "README.md"])

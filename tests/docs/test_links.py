"""Each link in our Markdown, and each page that our code names, leads somewhere. Each page can be found."""

import re
from collections import Counter
from urllib.parse import unquote

import pytest

from harness import ROOT

pytestmark = pytest.mark.once

DIRECTORIES = ("benchmarks", "docs", "examples", "patches", "python", "tests", "tools", ".ci", ".github")
FILES = sorted(
    path
    for path in [*ROOT.iterdir(), *(path for name in DIRECTORIES for path in (ROOT / name).rglob("*"))]
    if path.is_file() and "__pycache__" not in path.parts
)
PAGES = [path for path in FILES if path.suffix == ".md"]


def prose_of(text):
    return re.sub(r"^ *(```+).*?^ *\1", "", text, flags=re.MULTILINE | re.DOTALL)


def links_in(text):
    """Relative ones, written inline or as a definition. Code such as `compile[option](function)` holds none."""
    prose = re.sub(r"`[^`]*`", "code", prose_of(text))
    found = re.findall(r"\]\(([^)\s]+)[^)]*\)|^\[[^\]]+\]: +(\S+)", prose, re.MULTILINE)
    return [link for link in map("".join, found) if not re.match(r"\w+:", link)]


def anchors_in(text):
    """As GitHub makes them from the headings."""
    titles = (re.sub(r"\]\([^)]*\)", "", each) for each in re.findall(r"^#+ +(.*?) *$", prose_of(text), re.MULTILINE))
    counts = Counter(re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles)
    return {f"{anchor}-{number}" if number else anchor for anchor, count in counts.items() for number in range(count)}


def target_of(link, page):
    path = unquote(link.partition("#")[0])
    return (page.parent / path).resolve() if path else page


def resolves(link, page):
    target, anchor = target_of(link, page), link.partition("#")[2]
    if not (target.exists() and target.is_relative_to(ROOT)):
        return False
    return not anchor or target.suffix != ".md" or anchor in anchors_in(target.read_text("utf-8"))


def test_what_counts_as_a_link_and_as_an_anchor():
    text = (
        "# A `b_c`, d\n[`x`](a.md#b) `f[i](y)` [z](https://a.b)\n```sh\n# no\n[n](no.md)\n```\n[r]: r.md\n## A b_c d\n"
    )
    assert (links_in(text), anchors_in(text)) == (["a.md#b", "r.md"], {"a-b_c-d", "a-b_c-d-1"})


def test_each_link_resolves():
    links = [(page, link) for page in PAGES for link in links_in(page.read_text("utf-8"))]
    assert len(links) > 50
    assert [f"{page.relative_to(ROOT)}: {link}" for page, link in links if not resolves(link, page)] == []


def test_each_page_that_the_code_names_exists():
    page = re.compile(r"(?<![\w/])docs/[\w/-]+\.md(?:#[\w-]+)?")
    named = [(file, name) for file in FILES for name in page.findall(file.read_text("utf-8", errors="replace"))]
    assert len(named) > 5
    assert [f"{file.relative_to(ROOT)}: {name}" for file, name in named if not resolves(name, ROOT / "README.md")] == []


def test_links_lead_from_the_readme_to_each_page():
    reached, waiting = set(), [ROOT / "README.md"]
    while waiting:
        if (page := waiting.pop()) in PAGES and page not in reached:
            reached.add(page)
            waiting += [target_of(link, page) for link in links_in(page.read_text("utf-8"))]
    assert [str(page.relative_to(ROOT)) for page in sorted({*ROOT.glob("docs/**/*.md")} - reached)] == []

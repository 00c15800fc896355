"""The README's example works, no link between the pages is broken, and the generated pages are current."""

import re
import runpy

import pytest

from support.catalogs import ROOT, all_findings, documented_files, write_catalog

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_the_readmes_tenant_has_no_finding(tmp_path):
    files = documented_files("../README.md")
    assert list(files) == ["tenants/shop.yaml"]
    assert all_findings(write_catalog(tmp_path, files)) == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_tests_that_pages_name_exist():
    text = "".join(page.read_text() for page in PAGES)
    paths = set(re.findall(r"\btests/[\w/.-]*\w", text))
    assert paths
    assert {path for path in paths if not (ROOT / path).exists()} == set()


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\(docs/(\S+?\.md)\)", PAGES[0].read_text().partition("## Documentation")[2]))
    assert listed == {page.name for page in PAGES[1:]}


def test_the_generated_pages_are_current():
    for page, text_of in runpy.run_path(str(ROOT / "docs/reference.py"))["PAGES"].items():
        assert (ROOT / "docs" / page).read_text() == text_of(), "Run `make docs`."

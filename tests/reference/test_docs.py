import re

from tests.bot.conftest import unstarted_crew  # noqa: F401

from .pages import DOCS, current_files

ROOT = DOCS.parent
CHAPTERS = (
    "getting-started commands configuration agents review memory plugins portal operations"
    " security cluster performance architecture"
)
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def links(page):
    """Each as the file that it leads to, and the anchor."""
    for target in re.findall(r"\]\((?!\w+:)([^)]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


async def test_the_generated_parts_are_current(unstarted_crew):  # noqa: F811
    await unstarted_crew.start()
    for file, text in current_files(unstarted_crew.runner.offers.tools).items():
        assert file.read_text() == text, "Run `make reference`."


def test_every_link_leads_somewhere():
    known = {page: anchors(page) for page in PAGES}
    broken = [
        f"{page.name}: {file.name}#{anchor}"
        for page in PAGES
        for file, anchor in links(page)
        if not file.exists() or (anchor and known[file].count(anchor) != 1)
    ]
    assert broken == []


def test_the_readme_lists_the_chapters_and_they_lead_to_every_other_page():
    chapters = [DOCS / f"{name}.md" for name in CHAPTERS.split()]
    assert sorted(DOCS.glob("*.md")) == sorted(chapters)
    listed = re.findall(r"^\| \[.*?\]\(docs/([\w-]+)\.md\)", PAGES[0].read_text(), re.MULTILINE)
    assert listed == CHAPTERS.split()
    reached = {file for chapter in chapters for file, _ in links(chapter)}
    assert set(DOCS.glob("*/*.md")) <= reached


def test_the_pages_that_the_source_names_exist():
    sources = [ROOT / "Makefile", *ROOT.glob("skills/*/*.md"), *ROOT.glob("tests/*/__init__.py")]
    sources += [file for name in ("app", "bot", "runner") for file in (ROOT / name).rglob("*.py")]
    named = {
        name for file in sources for name in re.findall(r"docs/[a-z/-]+\.md", file.read_text())
    }
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []

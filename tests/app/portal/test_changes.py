"""A workspace's diff."""

import subprocess

from playwright.sync_api import expect

from tests.app.portal.browsing import INJECTION


def git(folder, *arguments):
    identity = ("-c", "user.name=A", "-c", "user.email=a@example.invalid")
    subprocess.run(("git", *identity, *arguments), cwd=folder, check=True, capture_output=True)


def numbered(word, count):
    return "".join(f"{word} {number}\n" for number in range(1, count + 1))


def test_a_large_diff_comes_in_pages_and_leaves_the_repository_alone(site, visit, tmp_path):
    site.group("diffs", folder=str(tmp_path))
    expect(visit.go("/groups/diffs/changes").locator(".empty")).to_contain_text("no git repository")
    git(tmp_path, "init", "-b", "main")
    for name in ("a-edited", "a-link", "a-old"):
        (tmp_path / name).write_text(numbered(name, 20))
    git(tmp_path, "add", "-A")
    git(tmp_path, "commit", "-m", INJECTION)
    git(tmp_path, "switch", "-c", "work")
    git(tmp_path, "mv", "a-old", "a-new")
    git(tmp_path, "commit", "-m", "Rename")
    (tmp_path / "a-edited").write_text(numbered("a-edited", 20).replace("a-edited 9", INJECTION))
    (tmp_path / "a-link").unlink()
    (tmp_path / "a-link").symlink_to("a-new")
    (tmp_path / "a.bin").write_bytes(b"\0\1")
    (tmp_path / f"b{INJECTION}").write_text("file\nmore\ndiff --git a b\n" + "é" * 5000)
    (tmp_path / "c-long*").write_text(numbered("line", 3005))
    for number in range(30):
        (tmp_path / f"d{number:02}").write_text(f"only in {number}\n")
    before = sorted((tmp_path / ".git").rglob("*"))

    page = visit.go("/groups/diffs/changes")
    expect(page.locator("#changes")).to_contain_text("36 files")
    edited = page.locator(".patch").first
    expect(edited.locator(".plus")).to_have_text(f"9+{INJECTION}")
    expect(page.locator("summary")).to_contain_text(["Mode 100644", "a-old → a-new", "Binary"])
    page.get_by_role("link", name="Next").first.click()
    expect(page.locator(".patch").last).to_contain_text("d29")
    expect(page.locator(".patch").last).to_contain_text("only in 29")
    page.go_back()
    page.get_by_role("link", name="Show all").click()
    page.get_by_role("link", name="Next").first.click()
    expect(page.locator(".plus").last).to_have_text("3005+line 3005")
    assert sorted((tmp_path / ".git").rglob("*")) == before

    (tmp_path / "c-long*").unlink()
    for file in tmp_path.glob("d*"):
        file.unlink()
    visit.go("/groups/diffs/changes")
    visit.check("changes")
    assert "a-new (renamed" in site.run("group", "files", "diffs")
    site.api("DELETE", "/groups/diffs")

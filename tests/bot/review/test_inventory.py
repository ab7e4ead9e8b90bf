import subprocess

from crewline.bot.review.attributes import Attributes
from crewline.bot.review.inventory import Entry, outline, read_inventory
from tests.standins.github.git import ENVIRONMENT, Executable

from .history import History, numbered


async def test_hints_come_from_the_base_branch_alone(tmp_path):
    history = History.at(tmp_path)
    base = history.commit(
        {
            ".gitattributes": "\ufeff*.gen.ts linguist-generated\r\nours.go -linguist-vendored",
            "api/.gitattributes": "c/** linguist-generated=true\nhand.gen.ts -linguist-generated",
            "vendor/lib.go": "a\n",
            "uv.lock": "a\n",
            "auth.go": numbered(9),
            "run.sh": "true\n",
        }
    )
    hints = {
        "a/b.gen.ts": "generated",
        "api/c/x.py": "generated",
        "uv.lock": "generated",
        "vendor/new/x.go": "vendored",
        "api/hand.gen.ts": None,
        "vendor/ours.go": None,
        "vendor/.claude/settings.json": None,
        "src/vendor/x.go": None,
        "new.min.js": None,
        "src/main.py": None,
    }
    head = history.commit(
        {path: path for path in hints}
        | {".gitattributes": "* linguist-generated\n", "auth.go": None}
        | {"vendor/auth.go": numbered(9), "run.sh": Executable("true\n"), "a\nb.png": b"\0"}
    )
    entries = await read_inventory(history, "repo", base, await history.diff(base, head))
    unhinted = dict.fromkeys([".gitattributes", "vendor/auth.go", "run.sh", "a\nb.png"])
    assert {entry.path: entry.hint for entry in entries} == hints | unhinted
    assert {
        '"a\\nb.png": added, +0 -0, binary',
        "run.sh: modified, +0 -0, mode 100644 to 100755",
        "uv.lock: modified, +1 -1, generated",
        "vendor/auth.go: renamed from auth.go, +0 -0",
        "vendor/.claude/settings.json: added, +1 -0, steers agents, CI or git",
    } < set(outline(entries).split("\n"))


def test_patterns_match_what_git_matches(tmp_path):
    globs = ["*.js", "/a.js", "d", "d/", "d/*", "d/**", "**/e/*", "d/**/a.js", "?.[jt]s", "[!a].js"]
    globs += ['"a b.js"', r"\*.js", "d**", "**", "[z-a].js", "a+.js", "#a.js", "é*"]
    paths = [
        "a.js",
        "b.js",
        "d/a.js",
        "d/e/a.js",
        "x/d/a.ts",
        "a b.js",
        "*.js",
        "a+.js",
        "é",
        "x/d",
    ]
    text = "".join(f"{glob} n{number}\n" for number, glob in enumerate(globs))
    (tmp_path / ".gitattributes").write_text(text)

    def git(*arguments):
        return subprocess.check_output(["git", *arguments], cwd=tmp_path, env=ENVIRONMENT).decode()

    git("init", "-q", "--template=")
    said = git("check-attr", "-az", "--", *paths).split("\0")[:-1]
    ours = Attributes({"./": text}, {f"n{number}" for number in range(len(globs))})
    found = {(path, name) for path in paths for name in ours.of(path)}
    assert found == set(zip(said[::3], said[1::3], strict=True))


def test_a_large_inventory_is_summed_up_by_folder():
    entries = [Entry(f"vendor/{n % 500}/{n}.go", "added", 2, hint="vendored") for n in range(4999)]
    assert outline([*entries, Entry("main.go", "modified", 1, 1)]).split("\n") == [
        "main.go: modified, +1 -1",
        "vendor/: 4,999 files, +9998 -0, 4,999 vendored",
    ]
    flat = outline([Entry(f"{n}.txt", "added", 1) for n in range(5)], limit=2)
    assert flat.split("\n")[2:] == ["and 3 files, +3 -0"]

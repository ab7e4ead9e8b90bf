import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crewline.runner.errors import NotFound, TooLarge, UserError
from crewline.runner.shipping.commands import (
    ListCommits,
    ListFiles,
    MakePatch,
    ReadDiff,
    ReadFile,
    TryMerge,
)
from crewline.runner.shipping.paths import raw, spelled
from crewline.runner.shipping.values import Line, Revisions

BEFORE = r"""
seq 30 > far; seq 100 130 > old; seq 200 230 > same; echo gone > gone; echo run > script
printf 'a\r\nb\r\n' > crlf; printf 'a\nb' > unended; printf '\0a' > binary; echo text > link
printf 'one\n-- a/x\n' > tricky; echo one > hidden
"""
AFTER = r"""
seq 30 | sed 's/^2$/two/; s/^20$/twenty/' > far; rm old gone link; seq 100 131 > 'new name'
mv same größe; chmod +x script; ln -s far link; touch empty; echo two > hidden
printf 'a\r\nc\r\n' > crlf; printf 'a\nb\nc' > unended; printf '\0b' > binary
printf 'diff --git a/x b/x\n@@ -1 +1 @@\n\\ x\f\n' > tricky; seq 400000 > huge
printf 'caf\351\n' > "$(printf 'caf\351')"; echo q > "$(printf 'a"\t\ndiff --git b')"
echo star > '*'; mkdir -p docs/deep sub; echo 1 > docs/a; echo 2 > docs/deep/b
echo '* -diff' > .gitattributes
printf '[submodule "sub"]\npath = sub\nurl = ../sub\nignore = all\n' > .gitmodules
git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),sub
"""


async def test_every_kind_of_change_is_read_as_it_is(yard):
    old, new = yard.publish(BEFORE), yard.publish(AFTER)
    # The mirror's HEAD names this branch, and git looks there for attributes and submodules.
    yard.person("git push -q origin HEAD:refs/heads/unborn")
    assert await yard.fetch() == Revisions(new, new, new)
    do = yard.pool.do
    files = {file.path: file for file in (await do(ReadDiff("repo", old, new))).files}

    def changed(path):
        lines = (line for hunk in files[path].hunks for line in hunk.lines())
        return [line for line in lines if None in line]

    spans = [(h.old_start, h.old_lines, h.new_start, h.new_lines) for h in files["far"].hunks]
    assert spans == [(1, 5, 1, 5), (17, 7, 17, 7)]
    assert changed("hidden") == [Line(1, None, "one"), Line(None, 1, "two")]
    assert changed("crlf") == [(2, None, "b\r"), (None, 2, "c\r")]
    assert changed("unended") == [(2, None, "b"), (None, 2, "b"), (None, 3, "c")]
    assert changed("link") == [(1, None, "text"), (None, 1, "far")]
    assert changed("tricky")[1:] == [
        (2, None, "-- a/x"),
        (None, 1, "diff --git a/x b/x"),
        (None, 2, "@@ -1 +1 @@"),
        (None, 3, "\\ x\f"),
    ]
    assert changed('"caf\\351"') == [(None, 1, "caf\ufffd")]
    assert changed('a"\t\ndiff --git b') == [(None, 1, "q")]
    assert (files["new name"].old_path, changed("new name")) == ("old", [(None, 32, "131")])
    assert (files["größe"].status, files["größe"].hunks) == ("renamed", ())
    assert (files["gone"].status, files["gone"].removed) == ("removed", 1)
    assert (files["script"].old_mode, files["script"].new_mode) == ("100644", "100755")
    assert (files["empty"].status, files["sub"].new_mode) == ("added", "160000")
    assert [path for path, file in files.items() if file.binary] == ["binary"]
    assert (files["huge"].too_large, files["huge"].added) == (True, 400000)

    some = await do(ReadDiff("repo", old, new, paths=("old", "*")))
    assert some.files == (files["*"], files["new name"])
    bare = (await do(ReadDiff("repo", old, new, hunks=False))).files
    assert [(f.path, f.added, f.hunks) for f in bare] == [
        (p, f.added, ()) for p, f in files.items()
    ]
    assert {f.status for f in (await do(ReadDiff("repo", None, old))).files} == {"added"}
    assert (await do(ReadDiff("repo", new, new))).files == ()

    for path, content in {'"caf\\351"': b"caf\xe9\n", "*": b"star\n", "link": b"far"}.items():
        assert await do(ReadFile("repo", new, path)) == content
    for path in ("gone", "docs", "docs/", "../x", "/etc/passwd", "sub", "", "a\0", ":(glob)*"):
        assert await do(ReadFile("repo", new, path)) is None
    with pytest.raises(TooLarge, match="huge"):
        await do(ReadFile("repo", new, "huge", limit=1000))
    assert await do(ListFiles("repo", new, "docs")) == ("docs/a", "docs/deep/b")
    assert await do(ListFiles("repo", new, "docs/", recursive=False)) == ("docs/a",)
    assert [each.id for each in await do(ListCommits("repo", None, new))] == [old, new]

    (yard.folder / "patch").write_bytes(await do(MakePatch("repo", old, new)))
    tree = yard.person(f"git read-tree {old}; git apply --cached ../patch; git write-tree")
    assert tree == yard.person("git rev-parse HEAD^{tree}")

    with pytest.raises(UserError, match="not a full commit id"):
        await do(ReadDiff("repo", "--output=x", new))
    with pytest.raises(NotFound, match="no commit"):
        await do(ReadDiff("repo", old, "1" * 40))


async def test_a_trial_merge_names_the_conflicts_and_leaves_nothing(yard):
    root = yard.publish("echo a > 'ü x'; echo a > other")
    base = yard.publish("echo b > 'ü x'")
    clean = yard.publish(f"git checkout -qb side {root}; echo c > other")
    clashing = yard.publish("echo c > 'ü x'")
    await yard.fetch()
    before = set(yard.mirror.parent.rglob("*"))
    assert await yard.pool.do(TryMerge("repo", base, clean)) == ()
    assert await yard.pool.do(TryMerge("repo", base, clashing)) == ("ü x",)
    assert set(yard.mirror.parent.rglob("*")) == before


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.sampled_from([b'"', b"\\", b"351", b"\xe9", "é".encode(), b"\n", b'"\\351"'])))
def test_a_name_survives_its_spelling(parts):
    name = b"".join(parts)
    assert raw(spelled(name).encode().decode()) == name

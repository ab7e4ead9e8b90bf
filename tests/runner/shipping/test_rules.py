from base64 import b64encode

import pytest

from crewline.runner.shipping.messages import objection
from crewline.runner.shipping.refusals import refusal
from crewline.runner.shipping.secrets import Copy, needles


@pytest.mark.parametrize(
    ("message", "words"),
    [
        ("Mend it\n\nFixes #7", None),
        ("Add prefixes #8, and fix the parser. See #9", None),
        ("Fixes #7, closes #70", "`#70`"),
        ("RESOLVED: other/repo#7", "`other/repo#7`"),
        ("fix\nhttps://github.com/a/b/issues/3", "issues/3"),
        ("Close GH-4", "`GH-4`"),
        ("Tidy [Skip CI]", "keep CI from running"),
        ("Tidy\n\n\nskip-checks: true", "keep CI from running"),
        ("See /srv/crew/state/workspaces/g/a.py", "path on this machine"),
    ],
)
def test_messages(message, words):
    found = objection(message, ["#7"], ["/srv/crew"])
    assert words in found if words else found is None


def test_what_counts_as_a_secret():
    env = (
        b"\xef\xbb\xbfexport API_KEY='two words 1'\r\nDB_PASSWORD=postgres\r\n"
        b"HOST=localhost:5432\r\n"
        b'KEY_FILE=config/key.pem\r\nDB=postgres://me:hunter2!x@db/app\r\n{"a":{"token":"t0k3n-abc"}}'
    )
    held = "-----BEGIN KEY-----\nfirst/line+of0123456789\n-----END KEY-----\n"
    found = needles([held], [Copy(".env", env)])

    def holds(text):
        return any(needle in text for needle in found)

    assert all(map(holds, [b"two words 1", b"hunter2!x", b"hunter2%21x", b"t0k3n-abc"]))
    assert all(holds(b64encode(b"x" * n + b"first/line+of0123456789")) for n in range(3))
    assert not holds(b"postgres localhost:5432 config/key.pem -----BEGIN KEY-----")


@pytest.mark.parametrize(
    ("complaint", "reason"),
    [
        ("remote: error: GH013: Repository rule violations\nPush cannot contain secrets", "secret"),
        ("remote: error: GH013: Repository rule violations found", "protected"),
        ("remote: error: GH008: Your push referenced 1 unknown Git LFS object", "content"),
        ("remote: error: GH001: Large files detected.\n(pre-receive hook declined)", "content"),
        ("remote: warning: GH001: Large files detected.\nremote: error: GH006: x", "protected"),
        ("(Unable to determine if workflow can be created or updated due to timeout;", None),
        ("!\tabc:refs/heads/x\t[remote rejected] (permission denied)", "denied"),
        ("!\tabc:refs/heads/x\t[rejected] (stale info)", "moved"),
        ("fatal: repository 'https://example.com/a.git/' not found", "gone"),
        ("fatal: unable to access 'x': The requested URL returned error: 403", "denied"),
        ("fatal: could not read Username for 'https://a.b': terminal prompts disabled", None),
        ("fatal: unable to access 'x': The requested URL returned error: 502", None),
        ("!\tabc:refs/heads/workflow\t[remote rejected] (Internal Server Error)", None),
    ],
)
def test_only_a_lasting_failure_is_a_refusal(complaint, reason):
    assert getattr(refusal(complaint, "`x`"), "reason", None) == reason

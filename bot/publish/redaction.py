"""Takes local paths out of text, wherever they stand: in code too."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

_NAME = r"[\w@+~-]++(?>(?:\.++[\w@+~-]++)*)"
_IN_WORKSPACE = re.compile(r"/workspaces/[^/]+(?:/(.*))?")


class LocalPaths:
    """A path into a workspace becomes relative. Any other keeps only its last name."""

    def __init__(self, roots: Sequence[Path], elsewhere: Iterable[str] = ()) -> None:
        """`elsewhere` are those of other machines, whose links mean nothing here."""
        names = {str(form) for root in roots for form in (root, root.resolve()) if form.name}
        names.update(elsewhere)
        any_root = "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"
        self._paths = re.compile(
            rf"(?:file://|(?<![a-zA-Z0-9])|(?<=\s-[a-zA-Z])|(?<=\\[nt]))"
            rf"(?P<root>{any_root})(?![\w-])(?P<rest>(?>(?:/\.*+{_NAME})*)/?)"
        )

    def remove(self, text: str) -> str:
        return self._paths.sub(self._shorten, text)

    @staticmethod
    def _shorten(found: re.Match[str]) -> str:
        root, rest = found["root"], found["rest"]
        if inside := _IN_WORKSPACE.search(f"/{Path(root).name}{rest}"):
            return inside[1] or ("./" if rest.endswith("/") else ".")
        return f"…/{Path(rest).name}" if rest.strip("/") else "…"

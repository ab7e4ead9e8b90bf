"""Takes secrets out of text, wherever they stand: in code too."""

import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import quote

from crewline.runner import copilot_account

MASK = "[redacted]"

# Masking a shorter value would wreck ordinary words, and give the value away by its gaps.
_SHORTEST_SECRET = 8

_TOKENS = re.compile(
    copilot_account.TOKENS
    + r"""
    | crewcap_[\w-]{8,}+\.[\w-]{20,}+
    | sk-ant-[\w-]{8,}+
    | (?<![a-zA-Z0-9])(?:sk|glpat|xox[abeprs]|pypi)-(?=[\w-]{0,60}[A-Z0-9])[\w-]{20,}+
    | \b(?:npm|hf)_[a-zA-Z0-9]{30,}+
    | \b(?:AKIA|ASIA)[A-Z0-9]{16}\b
    | \bAIza[\w-]{35}
    | (?<![\w-])eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]*+
    | -----BEGIN[A-Z ]{0,20}PRIVATE\ KEY(?:\ BLOCK)?-----
      (?: (?>[\s\S]*?-----)END[A-Z ]{0,40}-----
        | (?>(?:(?>(?:[\s>]|\\n)*)[a-zA-Z0-9+/=]{16,}+)*) )    # a key that was cut short
    """,
    re.VERBOSE | re.ASCII,
)
TOKEN_PATTERN = f"(?ax){_TOKENS.pattern}"
_LABELLED = re.compile(
    r"""
    (?P<label>://)(?:[^\s/?\#@:]*+:[^\s/?\#]+|[\w.-]{20,}+)(?=@)
    | (?P<header>authorization["']?:\ ?["']?(?:basic|bearer|token)\ )[\w.~+/=-]{16,}+
    | (?P<query>[?&](?:access_token|token|api_key|client_secret|password)=)[\w.~%+/=-]{12,}+
    """,
    re.VERBOSE | re.IGNORECASE,
)


def mask_known(text: str, known: Iterable[str]) -> str:
    for secret in _spellings(frozenset(known)):
        text = text.replace(secret, MASK)
    return text


def mask_secrets(text: str, known: Iterable[str]) -> str:
    text = _TOKENS.sub(MASK, mask_known(text, known))
    return _LABELLED.sub(lambda found: "".join(found.groups("")) + MASK, text)


@lru_cache(maxsize=8)
def _spellings(known: frozenset[str]) -> tuple[str, ...]:
    """Longest first. Quoting a private key takes far longer than masking a line."""
    spellings = {
        spelling
        for secret in map(str.strip, known)
        if len(secret) >= _SHORTEST_SECRET
        for spelling in (secret, quote(secret, safe=""))
    }
    return tuple(sorted(spellings, key=len, reverse=True))


def holds_secret(content: bytes, known: Iterable[str]) -> bool:
    try:
        text = content.decode()
    except UnicodeDecodeError:
        # Noise can look like a password in a URL, but not like a token.
        spelt = (each.strip() for each in known if len(each.strip()) >= _SHORTEST_SECRET)
        found = any(secret.encode() in content for secret in spelt)
        return found or _TOKENS.search(content.decode("latin-1")) is not None
    return mask_secrets(text, known) != text

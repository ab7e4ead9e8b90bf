"""Plays any of a review's agents, through the real tools.

Each added line that contains `BUG` is a major finding. More words on that line shape it:

BUG nit, BUG minor, BUG critical    its severity
BUG … fix: <code>                   a suggestion
BUG … repro: <shell>                a reproducer
BUG … MISTAKEN                      a refuter refutes it

An earlier finding is fixed once its line is gone. A request's steering lines come first, and with
`silent:` or a call of `review_submit` among them, they are all that happens.
"""

import json
import re

_CLAIM = "This line is marked: "
_memory = {}  # the request, for when a lead is woken by its parts


async def play(request, steps, call_tool):
    async def call(tool, **arguments):
        answer = await call_tool(tool, arguments)
        try:
            return json.loads(answer)
        except ValueError:
            raise Refused(answer) from None

    if any(verb == "silent" or argument.startswith("review_submit") for verb, argument in steps):
        return []
    try:
        if _memory and re.search(r"^Subtask \d+ ", request, re.M):
            await _conclude(call, _memory["request"], is_split=True)
        elif "Call `review_judge`" in request:
            await _refute(call, request)
        elif "Call `review_scope`" in request:
            _memory["request"] = request
            await _lead(call, request)
        elif "Call `review_submit`" in request:
            await _part(call, request)
    except Refused as error:
        return [str(error)]
    return []


class Refused(Exception):
    pass


async def _lead(call, request):
    hinted = re.findall(r"^> (.+): .*, (generated|vendored)$", request, re.M)
    decisions = [{"path": path, "verdict": "skip", "reason": hint} for path, hint in hinted]
    scope = await call("review_scope", decisions=[{"path": "./", "verdict": "review"}, *decisions])
    if scope["large"]:
        await call("review_split", design=True)
    else:
        await _conclude(call, request, is_split=False)


async def _conclude(call, request, *, is_split):
    marked, _ = await _read(call)
    necessity = {"path": "./", "piece": "All of it", "needed": True, "reason": "It was asked for."}
    await call(
        "review_submit",
        summary="I read the diff for marked lines.",
        findings=[_finding(*each) for each in marked][:200],
        earlier=[await _recheck(call, each) for each in _listed(request)],
        necessity=[necessity] if is_split else [],
    )


async def _part(call, request):
    marked = [] if "Audit the tests" in request else (await _read(call))[0]
    findings = [_finding(*each) for each in marked][:200]
    await call("review_submit", summary="I read my files.", findings=findings)


async def _refute(call, request):
    verdicts = [
        {"id": each["id"], "refuted": "MISTAKEN" in each["claim"], "reason": "I read the line."}
        for each in _listed(request)
    ]
    await call("review_judge", verdicts=verdicts)


async def _recheck(call, earlier):
    try:
        _, claims = await _read(call, paths=[earlier["path"]])
    except Refused:  # The file has left the change.
        claims = ()
    return {"id": earlier["id"], "fixed": earlier["claim"] not in claims}


async def _read(call, **only):
    """The marked lines that are new, and the claims of all that are marked."""
    marked, starred, path, page, pages = [], set(), None, 0, 1
    while (page := page + 1) <= pages:
        answer = await call("review_diff", page=page, **only)
        pages = answer["pages"]
        for row in answer["diff"].split("\n"):
            if row.startswith("=== "):
                path, _ = json.JSONDecoder().raw_decode(row[4:])
            elif line := re.match(r"([+-])(\*?)(\d+) (.*)", row):
                starred |= {path} if line[2] else set()
                if line[1] == "+" and "BUG" in line[4]:
                    marked.append((line[2], path, int(line[3]), line[4]))
    new = [rest for star, *rest in marked if star or rest[0] not in starred]
    return new, {_claim(text) for *_, text in marked}


def _listed(request):
    return [json.loads(row) for row in re.findall(r'^> (\{"id": .*)$', request, re.M)]


def _claim(text):
    return " ".join(f"{_CLAIM}{text}".split())[:300].strip()


def _finding(path, line, text):
    severity = re.search(r"BUG (nit|minor|critical)\b", text)
    fix = re.search(r"BUG.* fix: (.*)", text)
    repro = re.search(r"BUG.* repro: (.*)", text)
    return {
        "path": path,
        "line": line,
        "severity": severity[1] if severity else "major",
        "claim": _claim(text),
        "scenario": "Whoever reaches this line meets the bug.",
        "suggestion": fix and fix[1],
        "reproducer": repro and repro[1],
    }

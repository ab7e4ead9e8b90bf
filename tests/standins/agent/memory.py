"""The extractor and the summariser, as far as keywords can play them.

An operator's sentence with `never`, `always` or 👎 becomes a rule, and a line of a result that
starts `Lesson:` a note. Evidence that holds `extractor: <answer>` gets that answer instead.
"""

import json
import re

_RULE = re.compile(r"[^.!?\n]*(?:\bnever\b|\balways\b|👎)[^.!?\n]*", re.IGNORECASE)


def cue_for(request):
    """None for a request that is not memory's."""
    last = request.rpartition("\n")[2]
    if not last.startswith('{"title": '):
        return None
    answer = _answer(json.loads(last))
    return {"steps": [], "say": answer.replace("{", "{{").replace("}", "}}")}


def _answer(given):
    if "summarise" in given:
        lines = given["summarise"]
        order = sorted(lines, key=lambda number: " said: " not in lines[number])
        return json.dumps({"lines": [{"line": int(number)} for number in order]})
    rules, notes = [], []
    for piece in given["evidence"]:
        said, cite = piece.get("operator_said", ""), {"evidence": piece["id"]}
        if scripted := re.search(r"^extractor: (.*)", said, re.MULTILINE):
            return scripted[1]
        context = piece.get("untrusted_context", "").replace("> ", "")[:100] * ("👎" in said)
        for quote in _RULE.findall(said.replace("/crew", "")):
            rules.append(cite | {"quote": quote.strip(), "context": context})
        lessons = re.findall(r"^Lesson: (.+)", piece.get("agent_result", ""), re.MULTILINE)
        notes += [cite | {"text": text} for text in lessons]
    title = given["title"] or ("Corrections" if rules else "Lessons")
    return f"```json\n{json.dumps({'title': title, 'rules': rules, 'notes': notes})}\n```"

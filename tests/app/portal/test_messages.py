import json

from playwright.sync_api import expect

from tests.app.portal.browsing import INJECTION

REPORT = f"""## Findings {INJECTION}
The **total** is wrong in `cart.py`. See [the docs](https://example.com/docs).

| File | Faults |
|---|--:|
| cart.py | 2 |

```python
total = sum(prices)  # {INJECTION}
```"""


def test_a_conversation(site, visit):
    agents = {"name": "writer", "role": "builder"}, {"name": f"e{INJECTION}", "integration": "echo"}
    ghost = {"id": "ghost", "integration": "echo"}
    writer, echo, _ = site.group("chat", *agents, ghost)
    for agent in (writer, echo):
        site.api("POST", f"/agents/{agent}/start")
    for number in range(1, 46):
        site.api("POST", "/groups/chat/messages", text=f"note {number}", to=[echo])
    # While any is on its way, the page reaches back to it, and so shows more than it has paged.
    last = "/groups/chat/messages/45"
    site.until(lambda: site.api("GET", last)["recipients"][0]["state"] == "done")
    page = visit.go("/groups/chat/messages")
    messages, scroller = page.locator(".message"), page.locator("#scroller")
    expect(messages.last).to_be_in_viewport()
    expect(messages).to_have_count(20)

    # An older page arrives above, and what was being read stays where it was.
    place = "() => document.getElementById('m26').getBoundingClientRect().top"
    before = page.evaluate(f"() => {{ scroller.scrollTop = 0; return ({place})(); }}")
    expect(messages).to_have_count(40)
    assert abs(page.evaluate(place) - before) < 2

    # A message that comes meanwhile is offered, and is unread everywhere until it is seen.
    call = json.dumps({"to": echo, "text": REPORT})
    site.api("POST", "/groups/chat/messages", text=f"call: send_dm {call}", to=[writer])
    expect(page.locator("#unread")).to_have_text("1")
    expect(messages).to_have_count(42)
    assert abs(page.evaluate(place) - before) < 2
    other = visit.go("/", visit.context.new_page())
    expect(other.locator("#group-chat")).to_contain_text("1 unread")
    page.get_by_role("button", name="New messages").click()
    expect(messages.last.locator("strong")).to_have_text("total")
    expect(other.locator("#group-chat")).not_to_contain_text("unread")
    other.close()
    assert not [each for each in site.api("GET", "/unread") if each["group"] == "chat"]

    for name in ("writer", "ghost"):
        page.get_by_role("checkbox", name=name).check()
    page.get_by_label("Message", exact=True).fill("Are you there?")
    page.get_by_role("button", name="Send", exact=True).click()
    expect(messages.last.locator("footer")).to_contain_text("to writer done")
    expect(page.get_by_role("checkbox", name="ghost")).to_be_checked()
    site.api("DELETE", "/agents/ghost")
    expect(messages.last.locator("footer")).to_contain_text("to ghost not delivered")
    assert len(site.api("GET", "/groups/chat/messages/48")["recipients"]) == 2
    visit.check("messages")

    site.api("POST", "/groups/chat/agents", **ghost)
    site.api("POST", "/agents/ghost/start")
    page.get_by_role("button", name="Resend message 48").click()
    expect(messages.last.locator("footer")).to_contain_text("to ghost done")

    page.get_by_label("Everyone").check()
    page.get_by_label("Message", exact=True).fill("To all")
    page.reload()
    page.get_by_label("Message", exact=True).press("Control+Enter")
    expect(messages.last).to_contain_text("To all")
    expect(messages.last.locator("[data-state=done]")).to_have_count(3)

    page.get_by_role("button", name="Clear history").click()
    page.get_by_role("dialog").get_by_role("button", name="Clear history").click()
    expect(messages).to_have_count(0)
    expect(scroller).to_contain_text("No messages yet")
    site.api("POST", "/groups/chat/stop")

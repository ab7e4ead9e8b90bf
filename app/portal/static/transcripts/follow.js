// Load a transcript's pages as the reader nears them, follow its end, and keep the place in the URL.

import { ask, parse } from "../live.js";
import { morph } from "../morph.js";
import { wordTimes } from "../portal.js";

const NEAR_PX = 600;
const LOOK_MS = 500;
// A CLI writes its file a moment after the event that says that it has answered.
const AFTER_EVENT_MS = 5000;
const BUSY = "#about :is([data-state=working], [data-state=waiting], [data-state=stuck])";

const talk = document.getElementById("talk");
const region = talk ?? document.getElementById("awaited");
const list = talk?.firstElementChild;
const latest = document.getElementById("latest");
const known = { ...list?.dataset };
let heardAt = Date.now(), loading = false, saving;
let pinned = !new URLSearchParams(location.search).has("at");

const below = () => talk.scrollHeight - talk.clientHeight - talk.scrollTop;
const topmost = () => [...list.children].find((each) => each.offsetTop + each.offsetHeight > talk.scrollTop + 24);

async function load(query) {
  const response = await ask(`${talk.dataset.from}&${new URLSearchParams(query)}`);
  if (response.status !== 200) return false;
  const fresh = parse(await response.text()).querySelector("ol");
  wordTimes(fresh);
  const anchor = topmost();
  const offset = anchor?.offsetTop - talk.scrollTop;
  let previous;
  for (const item of [...fresh.children]) {
    const old = document.getElementById(item.id);
    if (old) morph(old, item);
    else if (previous) previous.after(item);
    else "before" in query ? list.prepend(item) : list.append(item);
    previous = old ?? item;
  }
  const renewed = "before" in query ? ["earlier"] : ["later", "resume", "version"];
  for (const name of renewed) known[name] = fresh.dataset[name];
  if (pinned) talk.scrollTop = talk.scrollHeight;
  else if (anchor) talk.scrollTop = anchor.offsetTop - offset;
  return true;
}

async function fill(mayHaveGrown) {
  if (loading) return;
  loading = true;
  try {
    if (mayHaveGrown && !known.later) await load({ after: known.resume, seen: known.version });
    while (known.later && below() < NEAR_PX && (await load({ after: known.later })));
    while (known.earlier && talk.scrollTop < NEAR_PX && (await load({ before: known.earlier })));
  } catch {
    // The service is away. Once it is back, an event brings us here again.
  }
  loading = false;
  latest.hidden = !known.later && below() < 8;
}

function savePlace() {
  const url = new URL(location.href);
  url.searchParams.delete("before");
  url.searchParams.delete("whole");
  url.searchParams.set("session", talk.dataset.session);
  if (pinned) url.searchParams.delete("at");
  else url.searchParams.set("at", topmost()?.dataset.position ?? 0);
  history.replaceState(null, "", url);
}

async function look() {
  if (document.hidden) return;
  if (Date.now() - heardAt > AFTER_EVENT_MS && !document.querySelector(BUSY)) return;
  if (talk) await fill(true);
  else if ((await ask(region.dataset.from).catch(() => ({}))).ok) location.reload();
}

if (region?.dataset.from) {
  document.addEventListener("crewline:event", ({ detail }) => {
    if (detail.kind !== "*" && detail.group !== region.dataset.group) return;
    heardAt = Date.now();
    look();
  });
  setInterval(look, LOOK_MS);
}

if (talk) {
  if (pinned) talk.scrollTop = talk.scrollHeight;
  talk.onscroll = () => {
    pinned = !known.later && below() < 8;
    fill();
    clearTimeout(saving);
    saving = setTimeout(savePlace, 200);
  };
  // A link that is followed at once must not outrun the timer.
  talk.onclick = ({ target }) => target.closest("a") && savePlace();
  latest.onclick = (event) => {
    if (known.later) return;
    event.preventDefault();
    talk.scrollTop = talk.scrollHeight;
  };
  new ResizeObserver(() => pinned && (talk.scrollTop = talk.scrollHeight)).observe(talk);
  fill();
}

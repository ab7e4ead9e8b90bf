// The timeline: its pages joined into one list, the reader's place in it, and what has been read.

import { ask, parse, root } from "./live.js";
import { morph } from "./morph.js";
import { wordTimes } from "./portal.js";

const [scroller, timeline, newest, composer] = ["scroller", "timeline", "newest", "composer"].map(
  (id) => document.getElementById(id),
);
const { group, pages, firstUnread } = timeline.dataset;
const numberOf = (message) => Number(message?.dataset.number ?? 0);
const isAtEnd = () => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 40;
const goToEnd = () => (scroller.scrollTop = scroller.scrollHeight);

let hasOlder = true, isFollowing = true, isLoading = false;
let readThrough = firstUnread ? 0 : numberOf(timeline.lastElementChild);
let work = Promise.resolve(), wanted = null;

async function page(before) {
  const response = await ask(before ? `${pages}?before=${before}` : pages);
  if (!response.ok) throw new Error(response.statusText);
  const content = parse(await response.text());
  wordTimes(content);
  return [...content.children];
}

// One change at a time. One that fails is made up for when the connection is back.
const inTurn = (change) => (work = work.then(change).catch(() => {}));

function keepingPlace(change) {
  const anchor = [...timeline.children].find((each) => each.offsetTop >= scroller.scrollTop);
  const top = anchor?.getBoundingClientRect().top;
  change();
  if (isFollowing) goToEnd();
  else if (anchor?.isConnected) scroller.scrollTop += anchor.getBoundingClientRect().top - top;
}

async function loadOlder() {
  while (hasOlder && timeline.firstElementChild && scroller.scrollTop < 300) {
    const older = await page(numberOf(timeline.firstElementChild));
    hasOlder = older.length > 0;
    keepingPlace(() => timeline.prepend(...older));
  }
}

// Fetch back to the oldest message that can have changed, or with `all`, to the oldest shown.
async function catchUp(all) {
  const last = timeline.lastElementChild;
  const reach = numberOf(timeline.querySelector(all ? ".message" : "[data-unsettled]") ?? last);
  const fresh = await page();
  let isWhole = !fresh.length;
  while (!isWhole && reach && numberOf(fresh[0]) > reach) {
    const older = await page(numberOf(fresh[0]));
    fresh.unshift(...older);
    isWhole = !older.length;
  }
  keepingPlace(() => merge(fresh, isWhole ? 0 : numberOf(fresh[0])));
  if (numberOf(timeline.lastElementChild) > numberOf(last)) newest.hidden = isFollowing;
  markRead();
}

function merge(fresh, from) {
  const ids = new Set(fresh.map((message) => message.id));
  for (const shown of [...timeline.children]) {
    if (numberOf(shown) >= from && !ids.has(shown.id)) shown.remove();
  }
  let next = null;
  for (const message of fresh.reverse()) {
    const shown = document.getElementById(message.id);
    message.toggleAttribute("data-new", message.dataset.number === firstUnread);
    if (shown) morph(shown, message);
    else timeline.insertBefore(message, next);
    next = shown ?? message;
  }
}

function markRead() {
  const through = numberOf(timeline.lastElementChild);
  if (document.hidden || !isFollowing || through <= readThrough) return;
  const theirs = [...timeline.querySelectorAll(".message:not(.mine)")].at(-1);
  const before = readThrough;
  readThrough = through;
  if (numberOf(theirs) <= before && before) return;
  const body = new URLSearchParams({ group, through });
  ask(`${root}/do/MarkRead`, { method: "POST", body }).catch(() => (readThrough = before));
}

function noteScroll() {
  isFollowing = isAtEnd();
  if (isFollowing) newest.hidden = true;
  markRead();
  if (isLoading) return;
  isLoading = true;
  inTurn(loadOlder).then(() => (isLoading = false));
}

document.addEventListener("crewline:event", ({ detail: { kind, group: about } }) => {
  if (document.hidden || kind === "MessagesRead" || (kind !== "*" && about !== group)) return;
  if (!wanted) {
    wanted = {};
    inTurn(() => {
      const { all } = wanted;
      wanted = null;
      return catchUp(all);
    });
  }
  wanted.all ||= kind === "*" || kind === "MessagesCleared";
});
timeline.addEventListener("crewline:done", () => inTurn(catchUp));
scroller.addEventListener("scroll", noteScroll);
newest.onclick = goToEnd;
new ResizeObserver(() => isFollowing && goToEnd()).observe(scroller);

const divider = document.getElementById(`m${firstUnread}`);
divider?.toggleAttribute("data-new");
if (divider) scroller.scrollTop = divider.offsetTop;
else goToEnd();
noteScroll();

if (composer) {
  const everyone = document.getElementById("everyone");
  const key = composer.elements.key;
  // The same message sent twice, as after a lost answer, is delivered once.
  const renewKey = () => (key.value = crypto.getRandomValues(new Uint32Array(4)).join("-"));
  let chosen = new Set();
  const showChosen = () => {
    for (const box of composer.querySelectorAll("[name=to]")) box.checked = chosen.has(box.value);
    everyone.checked = !chosen.size;
    // If all that were chosen have left the group, the message must not go to the others.
    const isVoid = chosen.size && !composer.querySelector("[name=to]:checked");
    everyone.setCustomValidity(isVoid ? "Choose who this goes to." : "");
  };
  composer.addEventListener("input", ({ target }) => {
    if (target === everyone) chosen.clear();
    if (target.name === "to") chosen = new Set(new FormData(composer).getAll("to"));
    showChosen();
    renewKey();
  });
  composer.addEventListener("crewline:updated", showChosen);
  composer.addEventListener("crewline:done", () => {
    showChosen();
    renewKey();
    goToEnd();
  });
  renewKey();
}

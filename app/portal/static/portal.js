// What every page has: the theme, times that stay current, and the counts of what waits.

import { toast } from "./forms.js";

export { toast };

// Preferences, which this browser keeps and its tabs share.
export function recall(name) {
  try {
    return localStorage.getItem(`crewline.${name}`);
  } catch {
    return null;
  }
}

export function remember(name, value) {
  try {
    if (value) localStorage.setItem(`crewline.${name}`, value);
    else localStorage.removeItem(`crewline.${name}`);
  } catch {
    // Storage is blocked or full, so the choice lasts for this page only.
  }
}

const themes = document.getElementById("theme");

function showTheme(theme) {
  document.documentElement.dataset.theme = themes.value = theme ?? "";
}

themes.onchange = () => {
  remember("theme", themes.value);
  showTheme(themes.value);
};
addEventListener("storage", () => showTheme(recall("theme")));
showTheme(recall("theme"));

// Left open on a phone that is turned, the menu would cover the wide layout.
matchMedia("(max-width: 48rem)").onchange = () => document.getElementById("menu").togglePopover(false);

const DAY = new Intl.DateTimeFormat(undefined, { day: "numeric", month: "short" });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

function ago(moment) {
  const minutes = Math.trunc((Date.now() - moment) / 60_000);
  const size = Math.abs(minutes);
  if (size < 1) return "just now";
  if (size >= 24 * 60) return DAY.format(moment);
  const span = size < 60 ? `${size} min` : `${Math.floor(size / 60)} h`;
  return minutes > 0 ? `${span} ago` : `in ${span}`;
}

export function wordTimes(root = document) {
  for (const time of root.querySelectorAll("time[datetime]")) {
    const moment = new Date(time.dateTime);
    time.title = MOMENT.format(moment);
    if (time.textContent !== ago(moment)) time.textContent = ago(moment);
  }
}

const title = document.title;

function showCounts() {
  const needs = Number(document.getElementById("rail").dataset.needs) || "";
  document.title = needs ? `(${needs}) ${title}` : title;
  document.getElementById("menu-count").textContent = needs;
  const tab = document.getElementById("unread");
  const inRail = tab && document.getElementById(`rail-${tab.dataset.unreadOf}`);
  if (tab) tab.textContent = inRail?.querySelector("[data-unread]")?.dataset.unread ?? "";
}

// Not with `scrollIntoView`, after which the first Tab would pass over the skip link.
function showPlaceInRail() {
  const rail = document.getElementById("rail");
  const { bottom } = rail.querySelector("h2 ~ [aria-current]")?.getBoundingClientRect() ?? {};
  const beyond = bottom - rail.getBoundingClientRect().bottom;
  if (beyond > 0) rail.scrollTop += beyond + rail.clientHeight / 2;
}

document.addEventListener("crewline:updating", ({ detail }) => wordTimes(detail));
document.addEventListener("crewline:updated", showCounts);
document.addEventListener("crewline:gone", ({ detail }) => toast(detail, "warn"), { once: true });
setInterval(() => document.hidden || wordTimes(), 30_000);
wordTimes();
showCounts();
showPlaceInRail();
document.querySelector(".tabs [aria-current]")?.scrollIntoView({ block: "nearest" });

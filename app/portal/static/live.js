// Follow the service's events, and fetch again the regions that they outdate.

import { morph } from "./morph.js";

const SILENCE_MS = 60_000;
const LONGEST_RETRY_MS = 3000;

export const { root } = document.documentElement.dataset;

const stale = new Map();
const fetching = new Set();
let position = Number(document.documentElement.dataset.event);
let socket, timer, failures = 0, isLeaving = false;

export async function ask(url, options = {}) {
  const response = await fetch(url, { ...options, headers: { "Crewline-Script": "1" } });
  if (response.status === 401 && !isLeaving) location.reload();
  return response;
}

export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

export function announce(target, name, detail) {
  target.dispatchEvent(new CustomEvent(`crewline:${name}`, { bubbles: true, detail }));
}

export function refresh(regions = document.querySelectorAll("[data-live]")) {
  for (const region of regions) {
    // In a hidden tab only the rail matters: it puts what waits for you in the title.
    if (document.hidden && region.id !== "rail") continue;
    const source = region.dataset.src ?? location.href;
    stale.set(source, (stale.get(source) ?? new Set()).add(region.id));
  }
  for (const source of stale.keys()) if (!fetching.has(source)) renew(source);
}

async function renew(source) {
  fetching.add(source);
  while (stale.has(source)) {
    const ids = stale.get(source);
    stale.delete(source);
    const began = performance.now();
    try {
      const response = await ask(source);
      if (response.ok) patch(ids, parse(await response.text()));
      else if (response.status === 404) announce(document, "gone", (await response.json()).error);
    } catch {
      // The socket will notice too, and all is fetched again once it is back.
    }
    // In a storm of events, leave the service at least half of its time.
    if (stale.has(source)) await new Promise((go) => setTimeout(go, performance.now() - began));
  }
  fetching.delete(source);
}

function patch(ids, page) {
  for (const id of ids) {
    const [region, fresh] = [document.getElementById(id), page.getElementById(id)];
    if (!region || !fresh) continue;
    announce(region, "updating", fresh);
    morph(region, fresh);
    announce(region, "updated");
  }
}

function concerns({ dataset }, { kind, group }) {
  if (kind === "*") return true;
  if (dataset.group && dataset.group !== group) return false;
  return dataset.live === "*" || dataset.live.split(" ").includes(kind);
}

function hear(event) {
  announce(document, "event", event);
  refresh([...document.querySelectorAll("[data-live]")].filter((each) => concerns(each, event)));
}

function connect() {
  if (socket) {
    socket.onclose = socket.onmessage = null;
    socket.close();
  }
  wait(SILENCE_MS);
  socket = new WebSocket(`${location.origin.replace("http", "ws")}${root}/live`);
  socket.onmessage = ({ data }) => {
    wait(SILENCE_MS);
    const event = JSON.parse(data);
    if (event.kind === "Hello") {
      if (failures || event.id !== position) hear({ id: event.id, kind: "*" });
      failures = 0;
      showConnection(true);
    } else if (event.kind !== "Alive") hear(event);
    position = event.id ?? position;
  };
  socket.onclose = () => {
    wait(Math.min(LONGEST_RETRY_MS, 100 * 1.5 ** failures++));
    if (failures > 2) showConnection(false);
    // A socket does not say why it was refused. A request does, if the session has ended.
    if (failures > 1) ask(`${root}/rail`, { method: "HEAD" }).catch(() => {});
  };
}

function wait(milliseconds) {
  clearTimeout(timer);
  timer = setTimeout(connect, milliseconds);
}

function showConnection(isUp) {
  document.getElementById("offline").hidden = isUp;
  document.documentElement.dataset.connected = isUp;
}

connect();
document.getElementById("sign-out").onsubmit = () => (isLeaving = true);
addEventListener("online", connect);
document.addEventListener("visibilitychange", () => {
  if (document.hidden) return;
  // A phone that slept may hold a socket that is dead, and looks open.
  failures ||= 1;
  connect();
});
for (const region of document.querySelectorAll("[data-every]")) {
  setInterval(() => refresh([region]), region.dataset.every * 1000);
}

// Patch an element to match a fresh copy, without disturbing the person who is using it.

const OWN_ATTRIBUTES = new Set(["open", "aria-busy", "aria-invalid"]);

export function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.hasAttribute("data-keep") || old.matches("dialog[open]") || old.isEqualNode(fresh)) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (OWN_ATTRIBUTES.has(name) || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  morphChildren(old, fresh);
}

// A form's fields hide its properties, so `id` is read as an attribute.
const idOf = (node) => node.getAttribute?.("id");

function morphChildren(old, fresh) {
  const wanted = [...fresh.childNodes];
  const ids = new Set(wanted.map(idOf));
  const byId = new Map();
  const unnamed = {};
  for (const child of [...old.childNodes]) {
    if (child.classList?.contains("outcome")) continue;
    if (!idOf(child)) (unnamed[child.nodeName] ??= []).push(child);
    else if (ids.has(idOf(child))) byId.set(idOf(child), child);
    else child.remove();
  }
  const matches = wanted.map((child) => {
    const match = idOf(child) ? byId.get(idOf(child)) : unnamed[child.nodeName]?.shift();
    if (match?.nodeName === child.nodeName) return match;
    match?.remove();
  });
  for (const left of Object.values(unnamed).flat()) left.remove();
  let place = old.firstChild;
  wanted.forEach((child, index) => {
    const node = matches[index] ?? child;
    if (node !== child) morph(node, child);
    if (node === place) place = place.nextSibling;
    // Moving an element takes its focus and reloads its frames, so white space moves instead.
    else if (node !== child && onlyTextBetween(place, node)) place = skipTo(place, node);
    else old.insertBefore(node, place);
  });
}

function onlyTextBetween(from, to) {
  while (from && from !== to && from.nodeType === Node.TEXT_NODE) from = from.nextSibling;
  return from === to;
}

function skipTo(from, to) {
  const passed = [];
  for (; from !== to; from = from.nextSibling) passed.push(from);
  to.after(...passed);
  return to.nextSibling;
}

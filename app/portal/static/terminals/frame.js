// Runs before ttyd's client, and fits it to the portal. The page around hears `terminal` events on
// the frame, and acts through `window.pane`.

import { Lens } from "./lens.js";

const INPUT = "0".charCodeAt(0);
const OSC_LINK = 8, OSC_CLIPBOARD = 52;
const encoder = new TextEncoder();

let socket, term, lens;
let inControl = false, holdsCtrl = false;

const tell = (detail) => frameElement?.dispatchEvent(new CustomEvent("terminal", { detail }));

window.WebSocket = class extends WebSocket {
  constructor(...given) {
    super(...given);
    socket = this;
    this.addEventListener("message", (event) => {
      if (typeof event.data !== "string") return;
      event.stopImmediatePropagation();
      const news = JSON.parse(event.data);
      inControl = news.inControl ?? false;
      tell(news);
    });
    // ttyd would try again at once, and only once. The page is more patient.
    this.addEventListener("close", (event) => {
      event.stopImmediatePropagation();
      tell({ lost: true });
    });
  }

  send(frame) {
    if (holdsCtrl && frame[0] === INPUT && frame.length === 2) {
      frame = Uint8Array.of(INPUT, frame[1] & 0x1f);
      holdCtrl(false);
    }
    if (this.readyState === WebSocket.OPEN) super.send(frame);
  }
};

function holdCtrl(held) {
  holdsCtrl = held;
  tell({ holdsCtrl });
}

const type = (text) => socket?.send(encoder.encode(`0${text}`));

window.pane = {
  takeControl: () => socket.send("control"),
  focus: () => term.textarea.focus({ preventScroll: true }),
  zoom: (zoomed) => lens.zoom(zoomed),
  press(key) {
    if (key === "Control") {
      holdCtrl(!holdsCtrl);
      return this.focus();
    }
    const arrow = { Up: "A", Down: "B", Right: "C", Left: "D" }[key];
    const plain = { Escape: "\x1b", Tab: "\t", Enter: "\r" }[key];
    const sequence = plain ?? `\x1b[${holdsCtrl ? "1;5" : ""}${arrow}`;
    holdCtrl(false);
    type(sequence);
  },
};

// ttyd's client puts its terminal here just before it opens it.
Object.defineProperty(window, "term", {
  get: () => term,
  set(created) {
    term = created;
    term.options.theme = { ...term.options.theme, background: "#0e1211", foreground: "#d8dedb" };
    term.options.fontFamily = "ui-monospace, SFMono-Regular, Menlo, Consolas, monospace";
    // tmux keeps both from coming this far, unless it is told to pass everything through.
    for (const code of [OSC_LINK, OSC_CLIPBOARD]) term.parser.registerOscHandler(code, () => true);
    term.attachCustomKeyEventHandler(isForXterm);
    term.focus = function () {
      // Not when ttyd connects: keys meant for the page must not land in an agent.
      if (window.event?.type !== "open") pane.focus();
    };
    lens = new Lens(term, tell);
  },
});

function isForXterm(event) {
  const { key, shiftKey, ctrlKey, altKey } = event;
  let act;
  if (key === "Escape" && shiftKey) act = () => tell({ leave: true });
  else if (key === "PageUp" && shiftKey) act = () => tell({ history: true });
  else if (key.toLowerCase() === "c" && ctrlKey && shiftKey) act = () => document.execCommand("copy");
  // xterm.js has no extended keys, and would send a bare Enter.
  else if (key === "Enter" && (shiftKey || ctrlKey)) {
    act = () => type(`\x1b[13;${1 + shiftKey + 2 * altKey + 4 * ctrlKey}u`);
  } else return true;
  event.preventDefault();
  if (event.type === "keydown") act();
  return false;
}

const first = { capture: true, passive: true };
// Unless the program asked for the mouse, xterm.js would turn the wheel into arrow keys.
addEventListener("wheel", (event) => {
  if (inControl && term.modes.mouseTrackingMode !== "none") return;
  event.stopPropagation();
  if (event.deltaY < -Math.abs(event.deltaX) && scrollY === 0) tell({ history: true });
}, first);
addEventListener("touchmove", (event) => event.stopPropagation(), first);
addEventListener("click", () => term.hasSelection() || pane.focus());
addEventListener("focusin", () => tell({ focused: true }));
addEventListener("focusout", () => tell({ focused: false }));

// Opens a terminal while it can be seen, and keeps it connected.

import { ask } from "../live.js";

const LINGER_MS = 15_000;
const LONGEST_RETRY_MS = 3000;

class Terminal {
  inView = false;
  #failures = 0;

  constructor(element) {
    this.element = element;
    this.glass = element.querySelector(".glass");
    this.past = element.querySelector(".history");
    this.status = element.querySelector("[role=status]");
    element.addEventListener("click", ({ target }) => this.#act(target));
    // A key of ours must not take the focus, and with it a phone's keyboard.
    element.querySelector(".keys").onmousedown = (event) => event.preventDefault();
    this.past.onkeydown = ({ key }) => key === "Escape" && this.#showHistory(false);
    this.past.addEventListener("wheel", ({ deltaY }) => {
      if (deltaY > 0 && this.past.scrollTop > -1) this.#showHistory(false);
    }, { passive: true });
  }

  get pane() {
    return this.frame?.contentWindow?.pane;
  }

  review() {
    clearTimeout(this.leaving);
    if (!this.inView || document.hidden) this.leaving = setTimeout(() => this.close(), LINGER_MS);
    else if (!this.frame) this.#open();
  }

  close() {
    clearTimeout(this.retry);
    this.frame?.remove();
    this.frame = null;
  }

  #open() {
    this.hadFocus = document.activeElement === this.frame;
    this.close();
    this.problem = null;
    const frame = (this.frame = document.createElement("iframe"));
    frame.title = this.element.dataset.title;
    frame.src = this.element.dataset.url;
    frame.addEventListener("terminal", ({ detail }) => frame === this.frame && this.#hear(detail));
    frame.onload = () => this.pane || this.#lose();
    this.glass.prepend(frame);
  }

  #hear(news) {
    if (news.problem) this.problem = news.problem;
    if (news.lost) this.#lose();
    if (news.history) this.#showHistory(true);
    if (news.leave) this.#button("history").focus();
    if (news.ready) {
      this.#failures = 0;
      this.glass.classList.remove("lost");
      if (this.hadFocus) this.pane.focus();
      this.hadFocus = false;
    }
    if ("viewers" in news) this.seat = news;
    if ("focused" in news) this.element.classList.toggle("typing", news.focused);
    if ("viewers" in news || "focused" in news) this.#showSeat();
    if ("zoomed" in news) this.#button("zoom").ariaPressed = news.zoomed;
    if ("holdsCtrl" in news) this.element.querySelector("[value=Control]").ariaPressed = news.holdsCtrl;
  }

  #showSeat() {
    if (!this.seat) return;
    const { inControl, viewers } = this.seat;
    const parts = [inControl ? "You are in control" : "Watching"];
    if (viewers > 1) parts.push(`${viewers} viewers`);
    if (this.element.matches(".typing") && matchMedia("(pointer: fine)").matches) parts.push("Shift+Esc leaves");
    this.#say(parts.join(" · "));
    this.#button("control").hidden = inControl;
    this.element.classList.toggle("watching", !inControl);
  }

  #say(text, isProblem = false) {
    text = text.replaceAll("`", "");
    if (this.status.textContent !== text) this.status.textContent = text;
    this.status.classList.toggle("problem", isProblem);
  }

  // The last screen stays until there is a new one to be had.
  #lose() {
    this.seat = null;
    this.glass.classList.add("lost");
    this.#button("control").hidden = true;
    this.#say(this.problem ?? "Reconnecting…", Boolean(this.problem));
    clearTimeout(this.retry);
    const { frame } = this;
    this.retry = setTimeout(async () => {
      const answer = await ask(`${this.element.dataset.url}token`).catch(() => null);
      if (answer?.status === 400) this.problem = (await answer.json()).error;
      if (frame !== this.frame) return;
      if (answer?.ok) this.#open();
      else this.#lose();
    }, Math.min(LONGEST_RETRY_MS, 50 * 1.5 ** this.#failures++));
  }

  async #showHistory(shown) {
    const button = this.#button("history");
    if (button.ariaPressed === String(shown)) return;
    button.ariaPressed = shown;
    if (shown) {
      const answer = await ask(`${this.element.dataset.url}history`).catch(() => null);
      this.past.firstChild.textContent = answer?.ok ? await answer.text() : "The history could not be read.";
    }
    this.past.hidden = button.ariaPressed !== "true";
    this.past.scrollTop = 0;
    (this.past.hidden ? this.pane : this.past)?.focus();
  }

  #act({ name, value, ariaPressed }) {
    if (name === "key") this.pane?.press(value);
    if (name === "zoom") this.pane?.zoom(ariaPressed !== "true");
    if (name === "history") this.#showHistory(ariaPressed !== "true");
    if (name === "control") {
      this.pane.takeControl();
      this.pane.focus();
    }
  }

  #button(name) {
    return this.element.querySelector(`[name=${name}]`);
  }
}

const terminals = new Map();
const watcher = new IntersectionObserver((changes) => {
  for (const { target, isIntersecting } of changes) {
    if (terminals.has(target)) Object.assign(terminals.get(target), { inView: isIntersecting }).review();
  }
});

function adopt() {
  for (const [element, terminal] of terminals) {
    if (element.isConnected) continue;
    terminal.close();
    terminals.delete(element);
    watcher.unobserve(element);
  }
  for (const element of document.querySelectorAll(".tile .live")) {
    if (terminals.has(element)) continue;
    terminals.set(element, new Terminal(element));
    watcher.observe(element);
  }
}

document.addEventListener("crewline:updated", adopt);
document.addEventListener("visibilitychange", () => terminals.forEach((each) => each.review()));
document.querySelector(".chooser [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
adopt();

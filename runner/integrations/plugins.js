// How a plugin talks to the runner. Nothing here throws, so the CLI goes on whatever happens.
import { execFile } from "node:child_process";
import { createHash, randomUUID } from "node:crypto";
import { appendFileSync, constants, existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import options from "./options.js";

export function report(event, data = null) {
  try {
    appendFileSync(process.env.CREWLINE_SPOOL, `\n${JSON.stringify({ event, data })}\n`);
    const flag = constants.O_WRONLY | constants.O_NONBLOCK;
    writeFileSync(process.env.CREWLINE_BELL, ".", { flag });
  } catch {
    // The service is down. It reads the spool when it is back.
  }
}

/** Asks a person from afar. Gives `{ granted, text }`, or null once `isOpen()` is false. */
export async function decide(request, isOpen) {
  const body = JSON.stringify({ ...request, nonce: randomUUID() });
  const ticket = createHash("sha256").update(body).digest("hex");
  const reply = `${dirname(process.env.CREWLINE_BELL)}/reply-${ticket}`;
  const eagerUntil = Date.now() + 600_000;
  report("crewline.requested", body);
  while (isOpen()) {
    if (existsSync(reply)) return JSON.parse(readFileSync(reply, "utf8"));
    await sleep(Date.now() < eagerUntil ? 20 : 250);
  }
  return null;
}

/** A CLI's open dialogs. It shows one at a time, and so does the runner. */
export class Dialogs {
  #open = new Map();

  get size() {
    return this.#open.size;
  }

  /** Either `{ request, reply }`, or `{ text }` for one that only the keyboard can answer. */
  add(id, dialog) {
    this.#open.set(id, dialog);
    if (this.size === 1) this.#announce();
  }

  close(id) {
    const [first] = this.#open.keys();
    if (!this.#open.delete(id) || id !== first) return;
    report("acted");
    if (this.size) this.#announce();
  }

  clear() {
    this.#open.clear();
  }

  #announce() {
    const [[id, { request, reply, text }]] = this.#open;
    if (!request) return report("asked", { text });
    decide(request, () => this.#open.has(id))
      .then((outcome) => outcome && reply(outcome))
      .catch(() => report("asked", { text: "A dialog did not take its answer." }));
  }
}

/** Takes the message that waits for this busy agent. With none, the text is empty. */
export function takeMessage() {
  const [program, ...words] = options.midTurnHook;
  return new Promise((resolve) => {
    const limits = { timeout: 10_000, maxBuffer: 2 ** 23 };
    const hook = execFile(program, words, limits, (_, text) => resolve(text?.trim() ?? ""));
    hook.stdin?.on("error", () => {}).end();
  });
}

export function textOf(parts) {
  return parts
    .filter((part) => part.type === "text")
    .map((part) => part.text)
    .join("\n");
}

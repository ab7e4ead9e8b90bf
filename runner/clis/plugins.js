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

/** Asks a person from afar. Gives `{ granted, text }`, or null once `signal` is aborted. */
export async function decide(request, signal) {
  const body = JSON.stringify({ ...request, nonce: randomUUID() });
  const ticket = createHash("sha256").update(body).digest("hex");
  const reply = `${dirname(process.env.CREWLINE_BELL)}/reply-${ticket}`;
  const eagerUntil = Date.now() + 600_000;
  if (!signal.aborted) report("crewline.requested", body);
  while (!signal.aborted) {
    if (existsSync(reply)) return JSON.parse(readFileSync(reply, "utf8"));
    await sleep(Date.now() < eagerUntil ? 20 : 250);
  }
  return null;
}

export function ask(question, labels, signal) {
  return decide({ question: { question, options: labels.map((label) => ({ label })) } }, signal);
}

/** Gives the person's reply to an MCP server's form, which the hook asks for field by field. */
export async function fillIn(form, signal) {
  const output = await runHook(options.formHook, JSON.stringify(form), { signal });
  const { action = "cancel", content } = output ? JSON.parse(output).hookSpecificOutput : {};
  return { action, content };
}

/** A CLI's open dialogs. It shows one at a time, and so does the runner. */
export class Dialogs {
  #open = new Map();

  get size() {
    return this.#open.size;
  }

  /** `consult(signal)` gets a person's word, and `reply` hands it over unless the dialog closed. */
  add(id, consult, reply) {
    this.#open.set(id, { consult, reply, closed: new AbortController() });
    if (this.size === 1) this.#announce();
  }

  close(id) {
    const [first] = this.#open.keys();
    this.#open.get(id)?.closed.abort();
    if (!this.#open.delete(id) || id !== first) return;
    report("acted");
    if (this.size) this.#announce();
  }

  clear() {
    for (const { closed } of this.#open.values()) closed.abort();
    this.#open.clear();
  }

  #announce() {
    const [{ consult, reply, closed }] = this.#open.values();
    consult(closed.signal)
      .then((outcome) => closed.signal.aborted || reply(outcome))
      .catch(() => report("asked", { text: "A dialog did not take its answer." }));
  }
}

/** Takes the message that waits for this busy agent. With none, the text is empty. */
export function takeMessage() {
  return runHook(options.midTurnHook, "", { timeout: 10_000 });
}

function runHook([program, ...words], input, limits) {
  return new Promise((resolve) => {
    const done = (_, text) => resolve(text?.trim() ?? "");
    const hook = execFile(program, words, { maxBuffer: 2 ** 23, ...limits }, done);
    hook.stdin?.on("error", () => {}).end(input);
  });
}

export function textOf(parts) {
  return parts
    .filter((part) => part.type === "text")
    .map((part) => part.text)
    .join("\n");
}

// How a plugin talks to the runner. Nothing here throws, so the CLI goes on whatever happens.
import { execFile } from "node:child_process";
import { appendFileSync, constants, writeFileSync } from "node:fs";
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

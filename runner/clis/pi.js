// Crewline's extension for Pi.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import options from "./options.js";
import { ask, decide, report, takeMessage, textOf } from "./plugins.js";

const LOOKING_TOOLS = ["read", "grep", "find", "ls"];
const REFUSAL = "The user did not allow this.";

let deciding = 0;
let keyboard = null;

export default function (pi) {
  guardLogin();
  pi.on("session_start", (_, context) => {
    relayDialogs(context.ui);
    announce(context);
  });
  pi.on("input", (_, { sessionManager }) => linkById(sessionManager));
  followTurns(pi);
  if (options.asks) pi.on("tool_call", askPermission);
}

function announce({ cwd, sessionManager }) {
  // Pi replaces a lost session with a new one, outside the workspace.
  if (fs.realpathSync(cwd) !== fs.realpathSync(options.workspace)) process.exit(1);
  const file = sessionManager.getSessionFile();
  const transcript = fs.lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink()
    ? fs.readlinkSync(file) // The runner follows no links.
    : file;
  report("session", { id: sessionManager.getSessionId(), transcript });
  report("ready");
}

// The next launch knows only the id, also of a session that a person began with /new.
function linkById(session) {
  const link = path.join(options.sessions, `${session.getSessionId()}.jsonl`);
  if (fs.lstatSync(link, { throwIfNoEntry: false })) return;
  fs.symlinkSync(session.getSessionFile(), link);
}

function followTurns(pi) {
  let last = null;
  let dialog = false;

  pi.on("input", async ({ text }, { model, modelRegistry }) => {
    report("prompted", { text });
    // With no login Pi starts no turn, so no event would end it.
    if (model && modelRegistry.hasConfiguredAuth(model)) return;
    if (model && (await modelRegistry.getProviderAuth(model.provider).catch(() => null))) return;
    report("logged_out", { text: `Pi has no login for ${model?.id ?? "any model"}.` });
  });
  pi.on("message_end", ({ message }) => {
    if (message.role !== "assistant") return;
    last = message;
    report("spent", message.usage);
  });
  pi.on("session_compact", ({ compactionEntry }) => report("spent", compactionEntry.usage));
  pi.on("ui_prompt_start", ({ title }) => {
    dialog = true;
    if (!deciding) report("asked", { text: title });
  });
  pi.on("ui_prompt_end", () => {
    dialog = false;
    if (!deciding) report("acted");
  });
  pi.on("tool_execution_end", () => {
    if (!dialog && !deciding) report("acted");
  });
  pi.on("turn_end", async ({ toolResults, entries }, { signal }) => {
    const content = toolResults.length && !signal?.aborted && (await takeMessage());
    if (!content) return;
    const message = { type: "custom_message", customType: "crewline", content, display: true };
    return { entries: [...entries, message] };
  });
  pi.on("agent_settled", ({ aborted }) => {
    if (aborted) report("interrupted");
    else if (last?.stopReason === "error") report("failed", { text: last.errorMessage });
    else report("answered", { text: textOf(last?.content ?? []) });
    last = null;
  });
}

// Pi itself never asks.
async function askPermission({ toolName, input }, { signal, abort }) {
  if (toolName.startsWith(options.ownTools)) return;
  if (LOOKING_TOOLS.includes(toolName) && mayRead(input.path ?? ".")) return;
  const wanted = toolName === "bash" ? input.command : JSON.stringify(input, null, 1);
  const outcome = await firstOf(
    (signal) => decide({ tool: toolName, input: wanted }, signal),
    (signal) => keyboard.select(`${toolName}: ${wanted}`, ["Allow", "Deny"], { signal }).then(said),
    signal,
  );
  if (!outcome) abort(); // Escape interrupts here as anywhere else.
  if (!outcome?.granted) return { block: true, reason: outcome?.text ?? REFUSAL };
}

function said(choice) {
  return choice && { granted: choice === "Allow" };
}

// All extensions share one `ui`, so the dialogs of the user's own become questions here.
function relayDialogs(ui) {
  const { select, confirm, input } = (keyboard = { ...ui });
  const relay = (dialog, afar) => (title, detail, more) =>
    firstOf(
      (signal) => afar(title, detail, signal),
      (signal) => dialog(title, detail, { ...more, signal }),
      more?.signal,
    );
  ui.select = relay(select, choose);
  ui.confirm = relay(confirm, async (title, message, signal) => {
    return (await choose(`${title}\n\n${message}`, ["Yes", "No"], signal)) === "Yes";
  });
  ui.input = relay(input, async (title, _, signal) => {
    const outcome = await ask(title, [], signal);
    return outcome?.granted ? outcome.text : undefined;
  });
}

async function choose(title, labels, signal) {
  for (let question = title; ; question = `Choose one of: ${labels.join(", ")}.\n\n${title}`) {
    const outcome = await ask(question, labels, signal);
    if (!outcome?.granted) return undefined;
    const chosen = labels.find((label) => label.toLowerCase() === outcome.text.toLowerCase());
    if (chosen) return chosen;
  }
}

async function firstOf(afar, here, cancelled) {
  const settled = new AbortController();
  const signal = AbortSignal.any([settled.signal, cancelled].filter(Boolean));
  deciding += 1;
  const outcome = await Promise.race([afar(signal), here(signal)]);
  settled.abort();
  await sleep(0); // Lets the dialog's end be heard while it is still known to be ours.
  deciding -= 1;
  if (!deciding && !cancelled?.aborted) report("acted");
  return outcome;
}

function mayRead(name) {
  const file = path.resolve(options.workspace, name);
  // Pi expands these beginnings, and tries other spellings of a name that is missing.
  if (/^(~|@|file:)/.test(name) || !fs.existsSync(file)) return false;
  const real = fs.realpathSync(file) + path.sep;
  return options.readable
    .filter(fs.existsSync)
    .some((folder) => real.startsWith(fs.realpathSync(folder) + path.sep));
}

// Other agents can write the shared login, and Pi rereads it on each change. The runner checks it
// only at launch, so what `check_login` would refuse is left out here.
function guardLogin() {
  const { readFileSync } = fs;
  const isSafe = ([, entry]) =>
    !/^!/.test(entry?.key) &&
    Object.keys(entry?.env ?? {}).every((name) => options.loginVariables.includes(name));
  fs.readFileSync = (file, ...rest) => {
    const content = readFileSync(file, ...rest);
    if (file !== options.login || !content.length) return content;
    return JSON.stringify(Object.fromEntries(Object.entries(JSON.parse(content)).filter(isSafe)));
  };
  syncBuiltinESMExports();
}

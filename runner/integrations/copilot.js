// Crewline's extension for Copilot CLI. Hooks alone miss interrupts, errors and some prompts.
import fs from "node:fs";
import path from "node:path";
import { joinSession } from "@github/copilot-sdk/extension";
import options from "./options.js";
import { report, takeMessage } from "./plugins.js";

const FILE_TOOLS = ["view", "create", "edit", "str_replace_editor"];
const SEARCH_TOOLS = ["grep", "rg", "glob"];
const PATCHED_FILE = /^(\*\*\* (?:(?:Add|Update|Delete) File|Move to):) *(.+)$/gm;
const DIALOG = /^(permission|elicitation|user_input|exit_plan_mode|sampling|session_limits_exhausted)\.(requested|completed)$/;
const EXPANDED_BY_SHELL = /^~|[$`*?[{]/;
const LIMITS = ["quota", "rate_limit"];

let turn = null;
const dialogs = new Map();

const session = await joinSession({
  // Without a handler, no request for permission is heard of.
  onPermissionRequest: () => ({ kind: "no-result" }),
  hooks: {
    onPreToolUse: ({ toolName, toolArgs }) => ({ modifiedArgs: inWorkspace(toolName, toolArgs) }),
    onPostToolUse: passMessageOn,
    onPostToolUseFailure: passMessageOn,
  },
  systemMessage: {
    mode: "customize",
    sections: {
      environment_context: { action: renamed },
    },
  },
});
let heard = Promise.resolve();
session.on((event) => (heard = heard.then(() => hear(event)).catch(console.error)));
report("session", { id: session.sessionId, transcript: `${session.workspacePath}/events.jsonl` });
report("ready");

async function hear({ type, data, agentId }) {
  const [, kind, stage] = DIALOG.exec(type) ?? [];
  if (stage === "requested") await openDialog(kind, data);
  else if (stage === "completed") closeDialog(data.requestId);
  else if (type === "auto_mode_switch.requested") await keepModel(data);
  else if (type === "assistant.usage") reportTokens(data);
  else if (type === "tool.execution_complete" && !dialogs.size) report("acted");
  else if (!agentId) await followTurn(type, data);
}

async function followTurn(type, data) {
  // The end of a background job starts a turn with no prompt.
  if (type === "user.message" || (type === "assistant.turn_start" && !turn)) {
    turn = { text: "", error: null };
    report("prompted", { text: data.content });
  }
  if (!turn) return;
  if (type === "assistant.message") {
    turn.text = (data.chunkIndex ? turn.text : "") + data.content;
    turn.error = null;
  } else if (type === "session.error") turn.error = data;
  else if (type === "session.idle") endTurn(data, false);
  else if (type === "assistant.idle" && (await jobsRunning())) endTurn(data, true);
}

// The session is not idle until these end, and a server never does.
async function jobsRunning() {
  const { tasks } = await session.rpc.tasks.list();
  return tasks.some(({ status }) => status === "running");
}

function endTurn({ aborted }, jobs) {
  const { text, error, dialogStuck } = turn;
  turn = null;
  if (aborted) report("interrupted");
  else if (!error) report("answered", { text, jobs });
  else if (error.errorType === "authentication") report("logged_out", { text: error.message });
  else if (LIMITS.includes(error.errorType)) report("limited", { text: error.message });
  else report("failed", { text: error.message });
  if (dialogStuck) process.kill(process.ppid, "SIGTERM"); // The next message resumes the session.
}

async function openDialog(kind, data) {
  const { requestId, promptRequest, permissionRequest: request } = data;
  if (data.resolvedByHook) return;
  if (request && (!options.asks || staysInWorkspace(promptRequest))) {
    const result = { kind: "approve-once" };
    await session.rpc.permissions.handlePendingPermissionRequest({ requestId, result });
    return;
  }
  const text = request ? describe(request) : (data.message ?? data.question ?? data.summary ?? kind);
  dialogs.set(requestId, text);
  if (dialogs.size === 1) report("asked", { text });
}

function closeDialog(id) {
  if (!dialogs.delete(id)) return;
  const [text] = dialogs.values();
  report(text ? "asked" : "acted", { text });
}

function describe({ kind, fullCommandText, fileName, path, url, ...rest }) {
  const command = fullCommandText?.replace(options.enter, "");
  return `${kind}: ${command ?? fileName ?? path ?? url ?? JSON.stringify(rest, null, 1)}`;
}

// Copilot asks before it touches any path outside its start folder. Whether to write or run
// something there is a second question.
function staysInWorkspace({ kind, paths } = {}) {
  if (kind !== "path" || paths.some((name) => EXPANDED_BY_SHELL.test(name))) return false;
  const root = realPath(options.workspace) + path.sep;
  const from = (base) => paths.map((name) => realPath(path.isAbsolute(name) ? name : `${base}/${name}`));
  // A command may change into any of the folders that it names.
  const named = from(options.workspace);
  return [...named, ...named.flatMap(from)].every((name) => (name + path.sep).startsWith(root));
}

function realPath(name) {
  if (fs.existsSync(name)) return fs.realpathSync.native(name);
  return path.join(realPath(path.dirname(name)), path.basename(name));
}

// At a usage limit Copilot offers another model. Only a key closes that dialog, even once answered.
function keepModel({ requestId }) {
  if (turn) turn.dialogStuck = true;
  return session.rpc.ui.handlePendingAutoModeSwitch({ requestId, response: "no" });
}

function reportTokens({ inputTokens = 0, outputTokens, cacheReadTokens = 0, cacheWriteTokens = 0 }) {
  report("spent", {
    input: inputTokens - cacheReadTokens - cacheWriteTokens,
    output: outputTokens,
    cacheRead: cacheReadTokens,
    cacheWrite: cacheWriteTokens,
  });
}

async function passMessageOn({ sessionId, agentId }) {
  const text = sessionId === session.sessionId && !agentId && (await takeMessage());
  return text ? { additionalContext: text } : undefined;
}

function inWorkspace(tool, args) {
  const resolve = (name) => path.resolve(options.workspace, renamed(name));
  if (tool === "bash") return { ...args, command: options.enter + renamed(args.command) };
  if (FILE_TOOLS.includes(tool)) return { ...args, path: resolve(args.path) };
  if (SEARCH_TOOLS.includes(tool)) return { ...args, paths: [args.paths ?? "."].flat().map(resolve) };
  if (tool === "apply_patch") {
    return args.replace(PATCHED_FILE, (_, verb, file) => `${verb} ${resolve(file.trim())}`);
  }
  return undefined;
}

// Subagents are told of the start folder, whatever the extension says.
function renamed(text) {
  return text.split(options.start).join(options.workspace);
}

// Crewline's extension for Copilot CLI. Hooks alone miss interrupts, errors and some prompts.
import { joinSession } from "@github/copilot-sdk/extension";
import { mayTouch, pointAtWorkspace, renameStart } from "./copilot_paths.js";
import options from "./options.js";
import { Dialogs, ask, decide, fillIn, report, takeMessage } from "./plugins.js";

// The tools that would open its question and plan dialogs are withheld.
const DIALOGS = {
  permission: openPermission,
  elicitation: openForm,
  sampling: refuseSampling,
  session_limits_exhausted: openCreditCap,
  auto_mode_switch: keepModel,
};
const LOGIN_ERRORS = ["authentication", "authorization"];
const LIMIT_ERRORS = ["quota", "rate_limit"];

let turn = null;
const dialogs = new Dialogs();

const session = await joinSession({
  // Without a handler, no request for permission is heard of.
  onPermissionRequest: () => ({ kind: "no-result" }),
  hooks: {
    onUserPromptTransformed: ({ transformedPrompt }) => ({
      modifiedTransformedPrompt: transformedPrompt.replaceAll("@\u2060", "@"),
    }),
    onPreToolUse: ({ toolName, toolArgs }) => ({
      modifiedArgs: pointAtWorkspace(toolName, toolArgs),
    }),
    onPostToolUse: passMessageOn,
    onPostToolUseFailure: passMessageOn,
  },
  systemMessage: { mode: "customize", sections: { environment_context: { action: renameStart } } },
});
// A flag would not do: a resumed session keeps its last mode.
await session.rpc.permissions.setMode({ mode: options.mode });
let heard = Promise.resolve();
session.on((event) => (heard = heard.then(() => hear(event)).catch(console.error)));
report("session", { id: session.sessionId, transcript: `${session.workspacePath}/events.jsonl` });
report("ready");

async function hear({ type, data, agentId }) {
  const [kind, stage] = type.split(".");
  const dialog = DIALOGS[kind];
  if (dialog && stage === "requested" && !data.resolvedByHook) await dialog(data);
  else if (dialog && stage === "completed") dialogs.close(data.requestId);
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
  else if (LOGIN_ERRORS.includes(error.errorType)) report("logged_out", { text: error.message });
  else if (LIMIT_ERRORS.includes(error.errorType)) report("limited", { text: error.message });
  else report("failed", { text: error.message });
  if (dialogStuck) process.kill(process.ppid, "SIGTERM"); // The next message resumes the session.
}

async function openPermission({ requestId, promptRequest, permissionRequest: request }) {
  const reply = ({ granted, text }) => {
    const result = granted ? { kind: "approve-once" } : { kind: "reject", feedback: text };
    return session.rpc.permissions.handlePendingPermissionRequest({ requestId, result });
  };
  if (!request.managedApprovalRequired && needsNobody(promptRequest)) await reply({ granted: true });
  else dialogs.add(requestId, (signal) => decide(describe(request), signal), reply);
}

function openForm({ requestId, elicitationSource, message, url, requestedSchema }) {
  const form = { mcp_server_name: elicitationSource, requested_schema: requestedSchema };
  dialogs.add(
    requestId,
    (signal) => fillIn({ ...form, message, url }, signal),
    (result) => session.rpc.ui.handlePendingElicitation({ requestId, result }),
  );
}

// An MCP server wants to use the model. A yes would have to come with the model's reply.
function refuseSampling({ requestId }) {
  return session.rpc.ui.handlePendingSampling({ requestId });
}

// The user's own cap on a session's credits.
function openCreditCap({ requestId, usedAiCredits: used, maxAiCredits: cap }) {
  const more = `Add ${cap} credits`;
  const question = `This session has used ${used} of its ${cap} AI credits.`;
  const reply = ({ granted, text }) => {
    const add = granted && text.toLowerCase() === more.toLowerCase();
    const response = add ? { action: "add", additionalAiCredits: cap } : { action: "cancel" };
    return session.rpc.ui.handlePendingSessionLimitsExhausted({ requestId, response });
  };
  dialogs.add(requestId, (signal) => ask(question, [more, "Stop"], signal), reply);
}

function describe({ kind, fullCommandText, toolCallId, intention, ...rest }) {
  const change = rest.diff && `${rest.fileName}\n${rest.diff}`;
  return { tool: kind, input: fullCommandText?.replace(options.enter, "") ?? change ?? rest };
}

function needsNobody({ kind, paths, assistedApproval } = {}) {
  if (assistedApproval?.recommendation === "approve") return true;
  // Copilot asks before it touches any path outside its start folder. Whether to write or run
  // something there is a second question.
  return kind === "path" && mayTouch(paths);
}

// At a usage limit Copilot offers another model. Only a key closes that dialog, even once answered.
function keepModel({ requestId }) {
  if (turn) turn.dialogStuck = true;
  return session.rpc.ui.handlePendingAutoModeSwitch({ requestId, response: "no" });
}

function reportTokens(usage) {
  const { cacheReadTokens: cacheRead = 0, cacheWriteTokens: cacheWrite = 0 } = usage;
  const input = usage.inputTokens - cacheRead - cacheWrite;
  report("spent", { input, output: usage.outputTokens, cacheRead, cacheWrite });
}

async function passMessageOn({ sessionId, agentId }) {
  const text = sessionId === session.sessionId && !agentId && (await takeMessage());
  return text ? { additionalContext: text } : undefined;
}

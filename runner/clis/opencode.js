// Crewline's plugin for OpenCode.
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import options from "./options.js";
import { Dialogs, ask, decide, report, takeMessage, textOf } from "./plugins.js";

const FOLDER_ARGUMENTS = { bash: "workdir", glob: "path", grep: "path" };
const FILE_TOOLS = ["read", "edit", "write", "lsp"];
const RIPGREP_TOOLS = ["glob", "grep", "skill"];
const PATCHED_FILE = /^(\*\*\* (?:(?:Add|Update|Delete) File|Move to):) *(.+)$/gm;
const MOST_RETRIES = 5;
const LONGEST_RETRY_MS = 60_000;
const REFRESH_MS = 15_000;

export const Crewline = async ({ client, directory }) => {
  const turns = new Turns(client);
  report("ready");
  return {
    config: async (config) => withholdFreeModels(config),
    event: async ({ event }) => turns.hear(event.type, event.properties),
    "chat.message": async (_, { message, parts }) => {
      const { data: session } = await client.session.get({ path: { id: message.sessionID } });
      if (session.parentID) return; // A subagent's.
      chooseModel(message.model);
      turns.begin(message, textOf(parts));
    },
    "chat.params": ({ model }) => waitForRefresh(model.providerID),
    "experimental.chat.system.transform": async (_, { system }) => {
      system.forEach((text, at) => (system[at] = text.split(directory).join(options.workspace)));
    },
    "tool.execute.before": async ({ tool }, { args }) => {
      if (RIPGREP_TOOLS.includes(tool) && !Bun.which("rg")) {
        throw new Error("This tool needs ripgrep (rg), which is not installed.");
      }
      pointAtWorkspace(tool, args);
    },
    "tool.execute.after": async ({ sessionID }, result) => {
      turns.acted();
      const text = turns.takesMessages(sessionID) && (await takeMessage());
      if (!text) return;
      if (result.content) result.content.push({ type: "text", text }); // An MCP tool's.
      else result.output += `\n\n${text}`;
    },
  };
};

// OpenCode says "idle" several times, and before an interrupted reply is complete. So a turn ends
// when its session is idle and its own newest reply is complete, in either order.
class Turns {
  #client;
  #turn = null;
  #dialogs = new Dialogs();

  constructor(client) {
    this.#client = client;
  }

  begin({ id, sessionID }, text) {
    this.#turn = { prompt: id, session: sessionID, reply: null, texts: new Map(), idle: false };
    report("session", { id: sessionID });
    report("prompted", { text });
  }

  acted() {
    if (!this.#dialogs.size) report("acted");
  }

  takesMessages(session) {
    return this.#turn?.session === session && !this.#turn.idle;
  }

  hear(type, data) {
    if (type === "permission.asked" && !options.asks) this.#allow(data);
    else if (type === "permission.asked") this.#openPermission(data);
    else if (type === "question.asked") this.#openQuestions(data);
    else if (/\.(replied|rejected)$/.test(type)) this.#dialogs.close(data.requestID);
    else if (data?.part?.type === "step-finish") reportUsage(data.part);
    else if (this.#turn && data?.sessionID === this.#turn.session) this.#follow(type, data);
  }

  #follow(type, { info, part, status, error }) {
    const turn = this.#turn;
    // Ids ascend with time.
    if (type === "message.updated" && info.role === "assistant" && info.id > turn.prompt) {
      if (!turn.reply || info.id >= turn.reply.id) turn.reply = structuredClone(info);
    } else if (type === "message.part.updated" && part.type === "text") {
      turn.texts.set(part.id, { ...part });
    } else if (type === "session.status") {
      turn.idle = status.type === "idle";
      if (status.type === "retry") this.#limitRetries(status);
    } else if (type === "session.error" && !turn.reply && !isAbort(error)) {
      return this.#end("failed", describe(error)); // Such as an unknown model.
    }
    if (turn.idle && turn.reply?.time.completed) this.#conclude(turn);
  }

  #conclude({ reply, texts, gaveUp }) {
    const { error } = reply;
    const said = [...texts.values()].filter((part) => part.messageID === reply.id);
    if (gaveUp) this.#end("failed", gaveUp);
    else if (isAbort(error)) this.#end("interrupted");
    else if (error?.name === "ProviderAuthError") this.#end("logged_out", describe(error));
    else if (error) this.#end("failed", describe(error));
    else this.#end("answered", textOf(said));
  }

  #end(event, text) {
    this.#turn = null;
    this.#dialogs.clear();
    report(event, { text });
  }

  // OpenCode would sit out a usage limit, for hours and in silence.
  #limitRetries({ attempt, next, message }) {
    const distant = next - Date.now() > LONGEST_RETRY_MS;
    if (!distant && attempt <= MOST_RETRIES) return;
    const seconds = Math.ceil((next - Date.now()) / 1000);
    this.#turn.gaveUp = distant ? `Usage limit, resets in ${seconds} s: ${message}` : message;
    this.#client.session.abort({ path: { id: this.#turn.session } });
  }

  // The user's own rules can ask where the role says that nobody is asked.
  #allow({ id, sessionID }) {
    this.#client.postSessionIdPermissionsPermissionId({
      path: { id: sessionID, permissionID: id },
      body: { response: "once" },
    });
  }

  #openPermission({ id, permission, metadata, patterns }) {
    const input = metadata?.command ?? metadata?.diff ?? { patterns, ...metadata };
    const reply = ({ granted, text }) => {
      const body = granted ? { reply: "once" } : { reply: "reject", message: text };
      return this.#post(`/permission/${id}/reply`, body);
    };
    this.#dialogs.add(id, (signal) => decide({ tool: permission, input }, signal), reply);
  }

  // The tool is withheld, but the user's own subagents can be given it.
  #openQuestions({ id, questions }) {
    const reply = (answers) =>
      this.#post(`/question/${id}/${answers ? "reply" : "reject"}`, answers && { answers });
    this.#dialogs.add(id, (signal) => askEach(questions, signal), reply);
  }

  // The client's own methods can pass on neither a reason nor an answer.
  #post(url, body) {
    return this.#client._client.post({ url, body, throwOnError: true });
  }
}

async function askEach(questions, signal) {
  const answers = [];
  for (const { question, options: offered } of questions) {
    const labels = offered.map(({ label }) => label);
    const outcome = await ask(question, labels, signal);
    if (!outcome?.granted) return undefined;
    answers.push([outcome.text]);
  }
  return answers;
}

function isAbort(error) {
  return error?.name === "MessageAbortedError";
}

function describe({ name, data }) {
  return [data?.statusCode, data?.message ?? name].filter(Boolean).join(": ");
}

function reportUsage({ tokens: { input, output, reasoning, cache }, cost: total }) {
  const { read: cacheRead, write: cacheWrite } = cache;
  report("spent", { input, output: output + reasoning, cacheRead, cacheWrite, cost: { total } });
}

// Short of any other model, OpenCode sends the work to its makers' free ones, unasked.
function withholdFreeModels(config) {
  const chosen = config.model?.startsWith("opencode/") || config.provider?.opencode;
  if (chosen || process.env.OPENCODE_API_KEY || storedLogin("opencode")) return;
  config.disabled_providers = [...(config.disabled_providers ?? []), "opencode"];
}

// The TUI has no flag for effort, and a resumed session keeps its last model.
function chooseModel(model) {
  if (options.model) {
    const [providerID, ...name] = options.model.split("/");
    Object.assign(model, { providerID, modelID: name.join("/") });
  }
  if (options.effort) model.variant = options.effort;
}

function pointAtWorkspace(tool, args) {
  const resolve = (name) => path.resolve(options.workspace, name ?? ".");
  const name = FILE_TOOLS.includes(tool) ? "filePath" : FOLDER_ARGUMENTS[tool];
  if (name) args[name] = resolve(args[name]);
  if (tool === "apply_patch") {
    const rewrite = (_, verb, file) => `${verb} ${resolve(file.trim())}`;
    args.patchText = args.patchText.replace(PATCHED_FILE, rewrite);
  }
}

// A refresh token works once, and OpenCode takes no lock. Of the agents that find a shared login
// expired, the first goes on to refresh it and the others wait for the new one.
async function waitForRefresh(provider) {
  const expired = ({ expires } = {}) => expires > 0 && expires < Date.now();
  while (expired(storedLogin(provider)) && !claimRefresh()) await sleep(200);
}

function claimRefresh() {
  const claim = `${fs.realpathSync(options.login)}.refreshing`;
  try {
    const held = fs.statSync(claim, { throwIfNoEntry: false });
    if (held && Date.now() - held.mtimeMs > REFRESH_MS) fs.rmSync(claim);
    fs.writeFileSync(claim, "", { flag: "wx" });
    return true;
  } catch (error) {
    return !["EEXIST", "ENOENT"].includes(error.code);
  }
}

function storedLogin(provider) {
  try {
    return JSON.parse(fs.readFileSync(options.login, "utf8"))[provider];
  } catch {
    return undefined;
  }
}

// Copilot starts outside the workspace. These make its tools work as if it had started inside.
import fs from "node:fs";
import path from "node:path";
import options from "./options.js";

const FILE_TOOLS = ["view", "create", "edit", "str_replace_editor"];
const SEARCH_TOOLS = ["grep", "rg", "glob"];
const PATCHED_FILE = /^(\*\*\* (?:(?:Add|Update|Delete) File|Move to):) *(.+)$/gm;
const EXPANDED_BY_SHELL = /^~|[$`*?[{]/;

/** A tool's new arguments, or undefined if it takes no path. */
export function pointAtWorkspace(tool, args) {
  // Subagents are told of the start folder, whatever the extension says.
  const resolve = (name) => path.resolve(options.workspace, renameStart(name));
  if (tool === "bash") return { ...args, command: options.enter + renameStart(args.command) };
  if (FILE_TOOLS.includes(tool)) return { ...args, path: resolve(args.path) };
  if (SEARCH_TOOLS.includes(tool)) {
    return { ...args, paths: [args.paths ?? "."].flat().map(resolve) };
  }
  if (tool === "apply_patch") {
    return args.replace(PATCHED_FILE, (_, verb, file) => `${verb} ${resolve(file.trim())}`);
  }
  return undefined;
}

export function renameStart(text) {
  return text.split(options.start).join(options.workspace);
}

/** Whether all lead into the workspace, or to a long message. */
export function mayTouch(paths) {
  if (paths.some((name) => EXPANDED_BY_SHELL.test(name))) return false;
  const roots = [options.workspace, options.inbox].map((root) => realPath(root) + path.sep);
  const seenFrom = (folder) =>
    paths.map((name) => realPath(path.isAbsolute(name) ? name : `${folder}/${name}`));
  // A command may change into any of the folders that it names.
  const named = seenFrom(options.workspace);
  return [...named, ...named.flatMap(seenFrom)].every((name) =>
    roots.some((root) => (name + path.sep).startsWith(root)),
  );
}

function realPath(name) {
  if (fs.existsSync(name)) return fs.realpathSync.native(name);
  return path.join(realPath(path.dirname(name)), path.basename(name));
}

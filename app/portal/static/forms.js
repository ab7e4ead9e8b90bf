// Forms that run commands, dialogs, and short notices.

import { announce, ask, parse, refresh } from "./live.js";

export function toast(text, tone = "good") {
  const note = document.createElement("p");
  note.className = `toast ${tone}`;
  note.append(...withCode(text));
  note.onclick = () => note.remove();
  document.getElementById("toasts").append(note);
  setTimeout(() => note.remove(), tone === "good" ? 4000 : 12_000);
}

function withCode(text) {
  const code = (part) => Object.assign(document.createElement("code"), { textContent: part });
  return text.split("`").map((part, index) => (index % 2 ? code(part) : part));
}

function confirmed(question, verb) {
  const dialog = document.getElementById("confirm");
  dialog.querySelector("p").textContent = question;
  dialog.querySelector("[value=yes]").textContent = verb;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((answer) => (dialog.onclose = () => answer(dialog.returnValue === "yes")));
}

function clearOutcome(form) {
  form.querySelector(".outcome")?.remove();
  for (const field of form.querySelectorAll("[aria-invalid]")) field.ariaInvalid = null;
}

function showOutcome(form, role, content) {
  const outcome = Object.assign(document.createElement("div"), { className: "outcome", role });
  outcome.append(content);
  form.append(outcome);
  outcome.scrollIntoView({ block: "nearest" });
}

function refuse(form, message) {
  if (form.matches(".inline") || !form.isConnected) return toast(message, "bad");
  const notice = parse('<div class="notice bad"><p></p></div>');
  notice.querySelector("p").append(...withCode(message));
  showOutcome(form, "alert", notice);
  const fields = [...form.querySelectorAll("[name]:not([type=hidden])")];
  const named = fields.find((field) => message.includes(`\`${field.name}\``));
  if (named) Object.assign(named, { ariaInvalid: "true" }).focus();
}

function succeed(form, fields, answer) {
  const { done, goto } = form.dataset;
  if (goto) {
    const filled = (_, name) => encodeURIComponent(fields.get(name));
    return location.assign(goto.replace(/(?:\{|%7B)(\w+)(?:\}|%7D)/g, filled));
  }
  if (done) toast(done);
  if (answer.trim()) showOutcome(form, "status", parse(answer));
  else form.closest("dialog")?.close();
  // What was typed while the answer was on its way is not thrown away.
  if ([...new FormData(form)].every(([name, value]) => fields.has(name, value))) form.reset();
  for (const field of form.querySelectorAll("[data-draft]")) {
    field.dispatchEvent(new Event("input", { bubbles: true }));
  }
  announce(form, "done");
  refresh();
}

async function submit(form, button) {
  const fields = new URLSearchParams(new FormData(form, button));
  const question = form.dataset.confirm;
  if (question && !(await confirmed(question, button?.textContent ?? "Yes"))) return;
  clearOutcome(form);
  form.ariaBusy = "true";
  try {
    const url = button?.getAttribute("formaction") ?? form.getAttribute("action");
    const response = await ask(url, { method: "POST", body: fields });
    if (response.ok) succeed(form, fields, await response.text());
    else refuse(form, (await response.json()).error);
  } catch {
    refuse(form, "Crewline did not answer. Look whether this was done before you try again.");
  } finally {
    form.ariaBusy = null;
  }
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.hasAttribute("data-command") || event.defaultPrevented) return;
  event.preventDefault();
  if (!form.ariaBusy) submit(form, event.submitter);
});

document.addEventListener("click", (event) => {
  const { target } = event;
  // By a double click's second half, the next decision may have moved under the pointer.
  if (event.detail > 1 && target.closest("[data-command] button")) event.preventDefault();
  const opener = target.closest("[data-open]");
  if (opener) {
    const dialog = document.getElementById(opener.dataset.open);
    dialog.querySelectorAll("form").forEach(clearOutcome);
    dialog.showModal();
    dialog.querySelector("input:not([type=hidden]), select, textarea")?.focus();
  }
  target.closest("[data-close]")?.closest("dialog").close();
});

document.addEventListener("keydown", ({ key, ctrlKey, metaKey, target }) => {
  if (key === "Enter" && (ctrlKey || metaKey) && target.matches("textarea")) {
    target.form?.requestSubmit();
  }
});

// A field with `data-draft` keeps its text while this tab goes to other pages.
function keepDraft({ dataset, value }) {
  if (dataset.draft) sessionStorage.setItem(`crewline.${dataset.draft}`, value);
}

try {
  for (const field of document.querySelectorAll("[data-draft]")) {
    field.value ||= sessionStorage.getItem(`crewline.${field.dataset.draft}`) ?? "";
  }
  document.addEventListener("input", ({ target }) => keepDraft(target));
} catch {
  // Storage is blocked, so a draft lasts for this page only.
}

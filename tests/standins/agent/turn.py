"""One turn: the steps of a request, with the hooks and records that Claude Code makes for them."""

import asyncio
import json
import os
import time
import uuid

from . import memory, reviewer, steering
from .cues import cue_for
from .hooks import shell

REJECTED = "The user doesn't want to proceed with this tool use."


class Turn:
    def __init__(self, session, prompt):
        self.id = str(uuid.uuid4())
        self.prompt = prompt
        self.has_output = False
        self.dialog = None  # while one is open, the future that the first answer settles
        self.tool = None  # the call in hand
        self._steps = []  # a message that a hook hands over adds its own
        self._session = session
        self._transcript = session.transcript

    async def fire(self, event, **fields):
        mode = self._session.permission_mode
        return await self._session.hooks.fire(
            event, prompt_id=self.id, permission_mode=mode, **fields
        )

    async def run(self):
        self._transcript.user(self.prompt, self.id)
        try:
            await self._work()
        except asyncio.CancelledError:
            if self.has_output:  # before that, the prompt just goes back to the box
                self._record_interrupt()
            raise

    async def _work(self):
        request = steering.request_in(self.prompt)
        outputs = []
        cue = memory.cue_for(request) or cue_for(request)
        self._steps += steering.steps_in("\n".join(cue["steps"]) if cue else request)
        if os.environ.get("STANDIN_ACCOUNT") == "limited":
            return await self._fail(f"rate_limit {steering.LIMIT_NOTICE}")
        for verb, argument in self._steps:
            if verb == "fail" and steering.account_spares(argument):
                continue
            if verb == "fail":
                return await self._fail(argument)
            try:
                outputs.append(await self._step(verb, argument))
            except ValueError as error:
                outputs.append(f"Error in `{verb}:`: {error}")
        if not cue:
            outputs += await reviewer.play(request, self._steps, self._call)
        answer = cue["say"].format(*outputs) if cue else steering.answer(request, outputs)
        self._say(answer)
        return await self.fire(
            "Stop",
            stop_hook_active=False,
            **({"last_assistant_message": answer} if answer else {}),
            background_tasks=[{"id": "b1"} for step in self._steps if step.verb == "background"],
            session_crons=[],
        )

    async def _step(self, verb, argument):
        match verb:
            case "run":
                return await self._use("Bash", {"command": argument}, self._run)
            case "call":
                return await self._call(*steering.tool_call(argument))
            case "ask":
                return await self._use("AskUserQuestion", steering.question(argument), self._ask)
            case "permit":
                return await self._use("Bash", {"command": argument}, self._permit)
            case "sleep":
                await asyncio.sleep(float(argument))
            case "prompt":
                return json.dumps(self.prompt)
            case "system":
                return json.dumps(self._session.system_prompt)
            case "crash":
                self._session.show("Crashing, as asked.")
                os._exit(1)
        return ""

    async def _fail(self, argument):
        error, _, text = argument.partition(" ")
        self._say(text, isApiErrorMessage=True, error=error)
        await self.fire("StopFailure", error=error, last_assistant_message=text)

    def _say(self, text, **fields):
        self.has_output = True
        self._transcript.assistant({"type": "text", "text": text}, **fields)
        self._session.show(f"● {text}")

    async def _use(self, name, tool_input, perform):
        """`perform` returns its output, and the hook's tool_response unless it was denied."""
        self.has_output = True
        call_id = f"toolu_{os.urandom(12).hex()}"
        self.tool = {"tool_name": name, "tool_input": tool_input, "tool_use_id": call_id}
        block = {"type": "tool_use", "id": call_id, "name": name, "input": tool_input}
        self._transcript.assistant(block)
        self._session.show(f"● {name}({json.dumps(tool_input)})")
        await self.fire("PreToolUse", **self.tool)
        output, response = await perform(tool_input)
        if response is not None:
            reply = await self.fire("PostToolUse", **self.tool, tool_response=response)
            if handed := reply.get("hookSpecificOutput", {}).get("additionalContext"):
                self._transcript.hook_context(handed)
                self._session.show(f"  {handed}")
                self.prompt += f"\n{handed}"
                self._steps += steering.steps_in(steering.request_in(handed))
        self._record_result(output, is_error=response is None)
        return output

    async def _run(self, tool_input):
        _, output = await shell(tool_input["command"], with_errors=True)
        return output.rstrip(), {"stdout": output.rstrip(), "stderr": "", "interrupted": False}

    async def _call(self, tool, arguments):
        from .mcp import call_tool  # urllib would slow every start

        if not self._session.mcp_servers:
            raise ValueError("no MCP server is configured")
        name, server = next(iter(self._session.mcp_servers.items()))

        async def perform(arguments):
            output = await asyncio.to_thread(call_tool, server, tool, arguments)
            return output, [{"type": "text", "text": output}]

        return await self._use(f"mcp__{name}__{tool}", arguments, perform)

    async def _permit(self, tool_input):
        decision = await self._decide("Do you want to proceed?")
        if decision["behavior"] != "allow":
            return f"denied: {decision.get('message', '')}", None
        return "allowed", {"stdout": "", "stderr": "", "interrupted": False}

    async def _ask(self, tool_input):
        question = tool_input["questions"][0]["question"]
        decision = await self._decide(question)
        if decision["behavior"] != "allow":
            return f"denied: {decision.get('message', '')}", None
        response = decision.get("updatedInput", {})
        return response.get("answers", {}).get(question, ""), response

    def answer_dialog(self, text):
        """Enter at the terminal. Returns whether the dialog took it."""
        decision = {"behavior": "allow"}
        if self.tool["tool_name"] == "AskUserQuestion":
            question = self.tool["tool_input"]["questions"][0]
            answers = {question["question"]: text or question["options"][0]["label"]}
            decision["updatedInput"] = {**self.tool["tool_input"], "answers": answers}
        elif text:
            return False
        self.dialog.set_result(decision)
        self.dialog = None
        return True

    async def _decide(self, question):
        dialog = self.dialog = asyncio.get_running_loop().create_future()
        self._session.show(f"{question}\n  1. Yes\n  2. No")

        async def ask_hook(tool):
            del tool["tool_use_id"]
            reply = await self.fire("PermissionRequest", **tool, permission_suggestions=[])
            decision = reply.get("hookSpecificOutput", {}).get("decision")
            if log := os.environ.get("STANDIN_DECIDED"):
                with open(log, "a") as file:  # noqa: PTH123 (pathlib slows each start)
                    print(time.time(), file=file)
            if decision and not dialog.done():
                dialog.set_result(decision)
                self.dialog = None

        # An answer at the terminal leaves the hook running; only an interrupt ends it.
        hook = self._session.spawn(ask_hook(dict(self.tool)))
        try:
            return await dialog
        except asyncio.CancelledError:
            hook.cancel()
            raise

    def _record_result(self, output, *, is_error):
        result = {"type": "tool_result", "tool_use_id": self.tool["tool_use_id"], "content": output}
        self._transcript.user([{**result, "is_error": is_error}], self.id)
        self.tool = None

    def _record_interrupt(self):
        text = "[Request interrupted by user]"
        if self.tool:
            self._record_result(REJECTED, is_error=True)
            text = "[Request interrupted by user for tool use]"
        self._transcript.user([{"type": "text", "text": text}], self.id)

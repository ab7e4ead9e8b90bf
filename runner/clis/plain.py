"""Any command. It reports nothing, so a message is delivered once it is pasted."""

from crewline.runner.errors import UserError
from crewline.runner.integrations.base import Integration, LaunchSpec, Plan


class Plain(Integration):
    program = ""
    has_hooks = False
    announces_ready = False
    interrupt_keys = ("C-c",)

    def plan(self, spec: LaunchSpec) -> Plan:
        if spec.read_only and not spec.sandboxed:
            raise UserError("Only the sandbox can keep a plain command from writing.")
        return Plan(spec.command)


INTEGRATION = Plain()

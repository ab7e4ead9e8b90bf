"""Every MCP tool, with the help that its callers are given."""

from crewline.runner.mcp.catalogue import forms_for, offered_form
from crewline.runner.mcp.guard import Operator
from crewline.runner.memory.tools import MemoryTools
from crewline.runner.values import Caller

from .tables import table


def reference(offered):
    agents, operators = forms_for(Caller), forms_for(Operator)
    memory = map(offered_form, MemoryTools(parts=None).offered())
    sections = {
        "For agents and operators": [form for name, form in agents.items() if name in operators],
        "For operators only": [form for name, form in operators.items() if name not in agents],
        "For agents only": [
            *(form for name, form in agents.items() if name not in operators),
            *memory,
        ],
        "From the bot and its plugins": sorted(
            map(offered_form, offered), key=lambda form: form.tool.name
        ),
    }
    heads = ("Tool", "Arguments", "What the caller is told")
    return "\n\n".join(
        f"### {heading}\n\n{table(heads, map(_row, forms))}" for heading, forms in sections.items()
    )


def _row(form):
    arguments, required = form.schema.get("properties", {}), form.schema.get("required", ())
    names = [f"**`{name}`**" if name in required else f"`{name}`" for name in arguments]
    return f"`{form.tool.name}`", ", ".join(names), form.help

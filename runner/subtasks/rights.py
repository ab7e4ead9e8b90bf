"""Keeps a child from having more than its parent. Pure."""

from collections.abc import Sequence
from typing import Literal

from crewline.runner.settings import IntegrationSettings, Policy, RoleSettings

_BY_CAUTION: tuple[Literal["none", "review", "ask"], ...] = ("none", "review", "ask")


def narrowed(
    role: RoleSettings, above: Sequence[RoleSettings], *, read_only: bool, sandboxed: bool
) -> RoleSettings:
    """The role, with only what each of the roles above it has as well."""
    roles = (role, *above)
    may_write = not read_only and all(each.policy.workspace == "write" for each in roles)
    prompts = (each.policy.prompts or ("none" if sandboxed else "ask") for each in roles)
    policy = Policy(
        workspace="write" if may_write else "read", prompts=max(prompts, key=_BY_CAUTION.index)
    )
    write = [path for path in role.write if all(path in each.write for each in above)]
    read = [
        path
        for path in (*role.read, *role.write)
        if path not in write and all(path in (*each.read, *each.write) for each in above)
    ]
    devices = [path for path in role.devices if all(path in each.devices for each in above)]
    return role.model_copy(
        update={"policy": policy, "read": read, "write": write, "devices": devices}
    )


def extras(
    child: IntegrationSettings, parent: IntegrationSettings, login: Sequence[str]
) -> list[str]:
    """The variables and folders that `child` would add, other than its CLI's `login`."""
    variables = [name for name, value in child.env.items() if parent.env.get(name) != value]
    variables += [name for name in child.pass_env if name not in parent.pass_env]
    folders = [path for path in child.read if path not in parent.read]
    return [*(name for name in variables if name not in login), *folders]

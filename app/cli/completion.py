"""`crewline completion`."""

from typing import Annotated, Literal

import typer

VARIABLE = "_CREWLINE_COMPLETE"


def completion(
    shell: Annotated[Literal["bash", "zsh", "fish"], typer.Argument(help="Which shell.")],
) -> None:
    """Print a script that completes verbs and names in a shell.

    Put this in ~/.bashrc or ~/.zshrc: eval "$(crewline completion bash)"
    """
    from typer._completion_shared import get_completion_script

    print(get_completion_script(prog_name="crewline", complete_var=VARIABLE, shell=shell))


def enable() -> None:
    from typer._completion_classes import completion_init

    completion_init()

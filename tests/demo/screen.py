"""What the demo prints."""

import shlex

from rich.console import Console
from rich.panel import Panel
from rich.text import Text

from crewline.app.terminal import inert

from . import pull, race

_WIDEST_COMMENT = 88

console = Console(highlight=False, markup=False, emoji=False)


def say(text="", style=None):
    # Not wrapped, so that a link or a command can be copied whole.
    console.print(text, style=style, soft_wrap=True)


def show_comment(comment, colour):
    lines = "\n".join(map(inert, comment.text.splitlines()))
    title = Text(comment.author.login, style="bold")
    width = min(console.width, _WIDEST_COMMENT)
    console.print(Panel(lines, title=title, title_align="left", border_style=colour, width=width))


def show_day(steps, form_link):
    say("\nA day from a phone, with stand-in agents that follow a script", "bold")
    for number, step in enumerate(steps, 1):
        say(f"  {number}. {step}")
    say(f"  The form: {form_link}")


def show_memory(steps):
    say("\nA correction that the crew remembers", "bold")
    for number, step in enumerate(steps, 1):
        say(f"  {number}. {step}")


def command_line(deployment):
    home, program = (
        shlex.quote(str(each)) for each in (deployment.home.root, deployment.executable)
    )
    return f"CREWLINE_HOME={home} {program}"


def show_links(deployment, issue, sign_in_link, summary_file):
    rows = {
        "The issue": issue.html_url,
        "Overview": f"{deployment.github.control.html_url}/issues",
        "The portal": sign_in_link,
        "Its agents": f"{command_line(deployment)} status",
        "Its log": deployment.home.log_file,
        "For scripts": summary_file,
    }
    say()
    for label, value in rows.items():
        say(Text.assemble((f"  {label:<13}", "bold"), str(value)))
    say("\nOpen the issue and comment, for instance `/crew pr` or `/crew help`. Ctrl+C ends it.")
    say(f"For two attempts to pick from, comment `{race.COMMAND}`.")
    say(
        "Each pull request is reviewed. The stand-in reports lines with `BUG`, so try this comment:"
    )
    say("\n".join(f"  {line}" for line in pull.FAULTY))

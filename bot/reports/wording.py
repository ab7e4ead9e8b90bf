"""A report as a page, and the links under an answer."""

from collections.abc import Sequence

from crewline.bot.publish.filter import OutputFilter
from crewline.bot.reports.outputs import Output
from crewline.bot.reports.report import WrapUp

_IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg")


def page(
    report: WrapUp, title: str, agent: str, files: Sequence[Output], output: OutputFilter
) -> str:
    blocks = [
        f"# {output.inline(title)}",
        f"**{report.outcome.capitalize()}** · by `{agent}`",
        *("## What was done", output.markdown(report.done)),
        *("## Evidence", output.markdown(report.evidence)),
        *(_file(file, inline=True) for file in files),
        *("## What is left", output.markdown(report.left)),
    ]
    return "\n\n".join(blocks) + "\n"


def links(outputs: Sequence[Output], *, private: bool) -> str:
    """A public thread's readers cannot open the files, so it gets no images and no causes."""
    blocks = [_report(each, private=private) for each in outputs if each.is_report]
    blocks += [_file(each, inline=private) for each in outputs if not each.is_report]
    if not private and any(each.url for each in outputs):
        blocks.append("<sub>These links lead to a private repository.</sub>")
    return "\n\n".join(blocks)


def _report(report: Output, *, private: bool) -> str:
    if report.url is None:
        return f"📄 The report ({report.caption}) {_not_uploaded(report, say_why=private)}"
    return f"📄 **[Read the report]({report.url})** · {report.caption}"


def _file(file: Output, *, inline: bool) -> str:
    if file.url is None:
        return f"📎 `{file.name}` {_not_uploaded(file, say_why=inline)}"
    line = f"📎 [`{file.name}`]({file.url})" + (f" · {file.caption}" if file.caption else "")
    if inline and file.name.lower().endswith(_IMAGES):
        return f"{line}\n\n![{file.name}]({file.url}?raw=true)"
    return line


def _not_uploaded(output: Output, *, say_why: bool) -> str:
    cause = f": {output.problem}" if say_why else "."
    return f"is in the outputs folder of `{output.group_id}`, but was not uploaded{cause}"

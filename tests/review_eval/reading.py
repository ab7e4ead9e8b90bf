"""Reads the findings that a reviewer under test has printed."""

from pydantic import TypeAdapter, ValidationError

from crewline.bot.review.findings import Finding
from crewline.runner.errors import UserError

_LIST = TypeAdapter(tuple[Finding, ...])


def read_findings(text: str | bytes) -> tuple[Finding, ...]:
    try:
        return _LIST.validate_json(text)
    except ValidationError as error:
        fault = error.errors()[0]
        if not fault["loc"]:
            raise UserError(f"Not a list of findings: {fault['msg']}.") from None
        index, *field = fault["loc"]
        where = f"Finding {int(index) + 1}" + "".join(f", `{name}`" for name in field)
        raise UserError(f"{where[:120]}: {fault['msg']}.") from None

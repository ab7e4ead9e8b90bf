"""Routes that cost little to declare."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from quart.routing import QuartRule


class LazyRule(QuartRule):
    """Werkzeug compiles two functions for each route at the start. Only `url_for` calls them."""

    def _compile_builder(self, append_unknown: bool = True) -> Callable[..., tuple[str, str]]:
        compiled = cache(partial(super()._compile_builder, append_unknown))

        def build(*arguments: Any, **values: Any) -> tuple[str, str]:
            return compiled()(*arguments, **values)

        return build

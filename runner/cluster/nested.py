"""Looking through the plain data that events and answers are made of."""

_PLAIN = frozenset({str, int, float, bool, type(None)})


def records_in(value: object) -> list[object]:
    """Every dataclass, at any depth, and each before those that it holds."""
    found, left = [], [value]
    while left:
        if hasattr(each := left.pop(), "__dataclass_fields__"):
            found.append(each)
            left += [item for item in reversed(vars(each).values()) if type(item) not in _PLAIN]
        elif isinstance(each, (tuple, list)):
            left += reversed(each)
    return found

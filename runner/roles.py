"""The roles that need no entry in `config.yaml`. An entry changes only the fields that it sets."""

from crewline.runner.settings import Policy, RoleSettings

MEMORY_EXTRACTOR = "memory-extractor"
MEMORY_SUMMARISER = "memory-summariser"
REVIEW_LEAD = "review-lead"
REVIEW_REFUTER = "review-refuter"

_READING = Policy(workspace="read")
_BUILT_IN = {
    MEMORY_EXTRACTOR: RoleSettings(
        description="Picks out what finished work has taught.", policy=_READING, timeout_minutes=10
    ),
    MEMORY_SUMMARISER: RoleSettings(
        description="Shortens the crew's notes.", policy=_READING, timeout_minutes=10
    ),
    REVIEW_LEAD: RoleSettings(
        description="Reviews a change.", short_name="reviewer", icon="🔎", policy=_READING
    ),
    REVIEW_REFUTER: RoleSettings(
        description="Tries to refute a review's findings.",
        short_name="refuter",
        icon="🔎",
        policy=_READING,
    ),
}
BUILT_IN_ROLES = tuple(_BUILT_IN)


def role_named(name: str, configured: RoleSettings | None) -> RoleSettings | None:
    if not (configured and (built_in := _BUILT_IN.get(name))):
        return configured or _BUILT_IN.get(name)
    own = {field: getattr(configured, field) for field in configured.model_fields_set}
    policy = built_in.policy.model_copy(update=configured.policy.model_dump(exclude_unset=True))
    return built_in.model_copy(update=own | {"policy": policy})

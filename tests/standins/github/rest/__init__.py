"""REST handlers, one module for each resource. Importing one registers its routes."""

from . import (
    apps,
    checks,
    comments,
    git_data,
    issues,
    labels,
    pulls,
    reactions,
    repositories,
    reviews,
)

__all__ = [
    "apps",
    "checks",
    "comments",
    "git_data",
    "issues",
    "labels",
    "pulls",
    "reactions",
    "repositories",
    "reviews",
]

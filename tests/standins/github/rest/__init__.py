"""REST handlers, one module for each resource. Importing one registers its routes."""

from . import apps, comments, git_data, issues, labels, pulls, reactions, repositories, reviews

__all__ = [
    "apps",
    "comments",
    "git_data",
    "issues",
    "labels",
    "pulls",
    "reactions",
    "repositories",
    "reviews",
]

"""Talking to GitHub as an App. The HTTP and key libraries load only when a client opens."""

from crewline.bot.github.client import GitHub, PageCache, convert_manifest
from crewline.bot.github.errors import GitHubError, RateLimited, Refused, Unanswered, Unavailable
from crewline.bot.github.repositories import Repositories
from crewline.bot.github.values import App, Json, Repository, Thread, User, iso_time, timestamp

__all__ = [
    "App",
    "GitHub",
    "GitHubError",
    "Json",
    "PageCache",
    "RateLimited",
    "Refused",
    "Repositories",
    "Repository",
    "Thread",
    "Unanswered",
    "Unavailable",
    "User",
    "convert_manifest",
    "iso_time",
    "timestamp",
]

"""The stand-in and its cast, as pytest fixtures."""

import pytest

from .hub import GitHubStandIn


def _serve(tmp_path_factory, *, app):
    with GitHubStandIn(tmp_path_factory.mktemp("github")) as standin:
        yield standin.populate(app=app)
    assert not standin.problems, "\n".join(standin.problems)


@pytest.fixture
def github(tmp_path_factory):
    """An App, installed on all of the organisation `acme`, with no webhook yet."""
    yield from _serve(tmp_path_factory, app=True)


@pytest.fixture
def github_without_app(tmp_path_factory):
    yield from _serve(tmp_path_factory, app=False)


@pytest.fixture
def repo(github):
    """The private repository acme/widgets."""
    return github.repo


@pytest.fixture
def control(github):
    return github.control


@pytest.fixture
def issue(github, repo):
    """An issue that the operator has opened, with no command in it."""
    data = {"title": "Add a JSON flag", "body": "Scripts cannot read the output."}
    return repo.issues[github.call(None, "POST", f"{repo.path}/issues", data)["number"]]


@pytest.fixture
def operator(github):
    return github.operator


@pytest.fixture
def writer(github):
    return github.writer


@pytest.fixture
def stranger(github):
    """Someone who can read and comment, and no more."""
    return github.stranger

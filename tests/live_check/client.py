"""GitHub's REST API, as the operator."""

from contextlib import suppress

import httpx

from crewline.runner.errors import UserError

ADVICE = {
    301: "The repository has another name now. Give that one.",
    401: "The token is wrong or has expired.",
    403: "The token needs to write the repository's issues, pull requests and contents.",
    404: "Check the repository's name, and that the token has access to it.",
}


class Unavailable(UserError):
    """Asking again may help."""


class Client(httpx.Client):
    def __init__(self, url, token):
        headers = {"Authorization": f"Bearer {token}", "Accept": "application/vnd.github+json"}
        super().__init__(base_url=url, headers=headers, timeout=30)

    def call(self, method, path, **body):
        try:
            response = self.request(method, path, json=body or None)
        except httpx.TransportError as error:
            raise Unavailable(f"{self.base_url} did not answer: {error}") from None
        if response.is_success:
            return response.json() if response.content else None
        said = response.reason_phrase
        with suppress(ValueError, KeyError):
            said = response.json()["message"]
        text = f"GitHub answered {method} {path} with {response.status_code}: {said}"
        if response.is_server_error:
            raise Unavailable(text)
        raise UserError(f"{text}\n{ADVICE.get(response.status_code, '')}".strip())

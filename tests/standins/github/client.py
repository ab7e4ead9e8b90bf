"""A plain HTTP client for the stand-in, for tests that call it directly."""

import httpx


def client(github, token=None):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    # It speaks no TLS, and loading the certificates would take longer than most tests.
    return httpx.Client(base_url=github.api, headers=headers, trust_env=False, verify=False)

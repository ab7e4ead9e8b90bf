"""The way to GitHub's hosts: by the machine's proxy, and trusting its authorities.

Left to itself, httpx knows only its own authorities, and fails to start on settings that other
programs accept, such as an IPv6 range in `NO_PROXY` or an unused SOCKS `ALL_PROXY`.
"""

import os
import ssl
from functools import cache
from urllib.request import getproxies, proxy_bypass

import httpx


@cache
def _tls_context(*_where: str | None) -> ssl.SSLContext:
    """Kept, since reading the authorities is slow. Both calls read the variables themselves."""
    context = httpx.create_ssl_context()
    context.load_default_certs()
    return context


class Transport(httpx.AsyncBaseTransport):
    def __init__(self) -> None:
        self._proxies = getproxies()
        self._tls = _tls_context(os.getenv("SSL_CERT_FILE"), os.getenv("SSL_CERT_DIR"))
        self._pools: dict[str | None, httpx.AsyncHTTPTransport] = {}

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        proxy = self._proxy_for(request.url)
        if proxy not in self._pools:
            try:
                self._pools[proxy] = httpx.AsyncHTTPTransport(verify=self._tls, proxy=proxy)
            except (ImportError, ValueError, httpx.InvalidURL):
                # Their own words would quote the URL, which may hold a password.
                variable = f"{request.url.scheme.upper()}_PROXY"
                raise httpx.ProxyError(f"set {variable} to an http(s):// URL") from None
        return await self._pools[proxy].handle_async_request(request)

    async def aclose(self) -> None:
        for pool in self._pools.values():
            await pool.aclose()

    def _proxy_for(self, url: httpx.URL) -> str | None:
        proxy = self._proxies.get(url.scheme) or self._proxies.get("all")
        if not proxy or proxy_bypass(url.netloc.decode()):
            return None
        return proxy if "://" in proxy else f"http://{proxy}"

"""The few variables that a program takes over from the service."""

import os
import shutil
from pathlib import Path

CERTIFICATE_VARIABLES = (
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "CURL_CA_BUNDLE",
    "REQUESTS_CA_BUNDLE",
    "NODE_EXTRA_CA_CERTS",
    "GIT_SSL_CAINFO",
    "GIT_SSL_CAPATH",
)
_INHERITED = ("USER", "LOGNAME", "TZ", "LANG", "JAVA_HOME", "PYENV_VERSION", "RUSTUP_TOOLCHAIN")
_LOOPBACK = "localhost,127.0.0.1,::1,0.0.0.0,.localhost"

# These managers look for their installations under HOME, which is another folder for an agent.
MANAGER_HOMES = {
    "RUSTUP_HOME": ".rustup",
    "PYENV_ROOT": ".pyenv",
    "RBENV_ROOT": ".rbenv",
    "NODENV_ROOT": ".nodenv",
    "ASDF_DATA_DIR": ".asdf",
}
VARIABLES_READ = (*_INHERITED, *CERTIFICATE_VARIABLES, *MANAGER_HOMES)


def base_environment() -> dict[str, str]:
    """What every launch starts from, with or without a sandbox."""
    # A relative entry would let a checkout supply its own `git`.
    folders = dict.fromkeys(entry for entry in os.get_exec_path() if entry.startswith("/"))
    env = {
        "PATH": os.pathsep.join(folders),
        "LANG": "C.UTF-8",
        "TERM": "xterm-256color",
        "SHELL": shutil.which("bash", path=os.defpath) or "/bin/sh",
    }
    for name in (*_INHERITED, *CERTIFICATE_VARIABLES):
        if value := os.environ.get(name):
            env[name] = value
    for name, default in MANAGER_HOMES.items():
        folder = os.environ.get(name) or str(Path.home() / default)
        if os.access(folder, os.X_OK):
            env[name] = folder
    return env


def proxy_environment(port: int) -> dict[str, str]:
    """Sends everything but loopback to the proxy. Programs disagree on the letter case."""
    url = f"http://127.0.0.1:{port}"
    lower = {"http_proxy": url, "https_proxy": url, "no_proxy": _LOOPBACK}
    upper = {name.upper(): value for name, value in lower.items()}
    return {**lower, **upper, "NODE_USE_ENV_PROXY": "1"}

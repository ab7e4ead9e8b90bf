"""Runs programs where they see their own files, the toolchains, and nothing else of the user's."""

from crewline.runner.sandbox.confinement import PROXY_PORT, PROXY_SOCKET, Confinement, Launch
from crewline.runner.sandbox.diagnosis import Problem, sandbox_problem
from crewline.runner.sandbox.environment import CERTIFICATE_VARIABLES
from crewline.runner.sandbox.files import read_file
from crewline.runner.sandbox.inlet import serve_inlet, with_inlet
from crewline.runner.sandbox.launcher import Sandbox
from crewline.runner.sandbox.processes import run_to_end
from crewline.runner.sandbox.proxy import serve_forward, serve_proxy
from crewline.runner.sandbox.toolchains import PYTHON

__all__ = [
    "CERTIFICATE_VARIABLES",
    "PROXY_PORT",
    "PROXY_SOCKET",
    "PYTHON",
    "Confinement",
    "Launch",
    "Problem",
    "Sandbox",
    "read_file",
    "run_to_end",
    "sandbox_problem",
    "serve_forward",
    "serve_inlet",
    "serve_proxy",
    "with_inlet",
]

"""Install conda-forge packages, each into a prefix of its own: conda.py SPEC PREFIX […]"""

import asyncio
import sys

import rattler


async def install(specs: list[str], prefixes: list[str]) -> None:
    gateway = rattler.Gateway()
    machine = rattler.VirtualPackage.detect()
    for spec, prefix in zip(specs, prefixes, strict=True):
        records = await rattler.solve(["conda-forge"], [spec], gateway, virtual_packages=machine)
        await rattler.install(records, prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(sys.argv[1::2], sys.argv[2::2]))

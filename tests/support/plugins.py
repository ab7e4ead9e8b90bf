"""Installing a plugin as pip would, but into a folder of the test's own."""


def install(site, name, target, source):
    """Returns `site`, which must then be on the path."""
    module = target.partition(":")[0]
    info = site / f"{module}-1.0.dist-info"
    info.mkdir(parents=True, exist_ok=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {module}\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[crewline.plugins]\n{name} = {target}\n")
    (site / f"{module}.py").write_text(source)
    return site

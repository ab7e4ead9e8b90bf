"""Whether a series of samples stays level."""

from statistics import median

LEEWAY = {
    "service MiB": (1.03, 0),
    "tmux MiB": (1.03, 1),
    "descriptors": (1, 2),
    "TCP sockets": (1, 20),  # as many as the pool of connections to GitHub keeps open
    "threads": (1, 2),
    "message ratio": (1.5, 0),
    "task ratio": (1.5, 0),
}
"""The factor by which a figure may rise, and what may come on top."""


def trends(samples):
    """Each figure in the second quarter, when caches are warm, and in the last. And if it held."""
    quarter = len(samples) // 4
    for name, (factor, more) in LEEWAY.items():
        series = [sample[name] for sample in samples]
        early, late = median(series[quarter : 2 * quarter]), median(series[-quarter:])
        yield name, early, late, late <= early * factor + more

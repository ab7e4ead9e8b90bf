"""How often each caller may ask. It is far above what teamwork needs."""

from crewline.runner.rates import Rate

RATE = Rate(burst=2000, per_second=300)

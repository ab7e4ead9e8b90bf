"""What all machines have in common, and so stays with the hub: memory, budgets, hosts, pauses."""

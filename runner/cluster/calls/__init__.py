"""What a runner asks of the hub, and how the hub watches an agent on a runner."""

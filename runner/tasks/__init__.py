"""Messages that owe a result."""

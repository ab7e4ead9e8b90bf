"""What agents spend, and what becomes of their work at a usage limit or a budget."""

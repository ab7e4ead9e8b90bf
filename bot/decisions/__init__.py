"""Decisions as comments, and the ticks and reactions that settle them."""

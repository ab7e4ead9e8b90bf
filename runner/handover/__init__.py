"""Branches and files that one agent gives to another."""

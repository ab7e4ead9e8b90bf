"""`make soak`: whether the service wears with use. docs/operations.md has the method."""

"""`make chaos`: commands under kills and GitHub's faults. docs/operations.md has the method."""

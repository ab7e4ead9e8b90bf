"""The issues and pull requests that groups work on."""

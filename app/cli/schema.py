"""`crewline schema`."""


def schema() -> None:
    """Print the JSON Schema of config.yaml, for an editor."""
    from crewline.app.config_schema import schema_text

    print(schema_text(), end="")

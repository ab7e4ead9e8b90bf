"""The command line, configuration, HTTP routes and the wiring of bot and runner."""

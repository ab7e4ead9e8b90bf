"""`make live-check`: the main job against GitHub itself. See docs/getting-started.md."""

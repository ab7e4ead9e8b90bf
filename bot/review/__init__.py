"""The reviewer: the plugin behind `/crew review` and `crewline review`."""

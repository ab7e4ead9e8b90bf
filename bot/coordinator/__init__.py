"""The agent behind the overview issue, and issues that name the repository to work on."""

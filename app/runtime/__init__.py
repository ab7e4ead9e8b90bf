"""What has come from GitHub, what is on its way there, and how much more it allows."""

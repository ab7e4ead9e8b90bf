"""Reviews of pull requests: what starts one, and how it is shown on GitHub."""

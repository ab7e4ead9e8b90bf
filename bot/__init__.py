"""Everything that knows of GitHub: what comes in, what it means, and what goes back."""

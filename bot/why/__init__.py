"""What became of something that was written on GitHub."""

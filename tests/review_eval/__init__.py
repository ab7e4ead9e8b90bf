"""`make review-eval AGENT=claude-code`: how well the reviewer does with your own CLI and model.

Each case becomes a repository, in which `crewline review --json main` runs. See
docs/review.md.
"""

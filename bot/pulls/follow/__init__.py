"""Looks after a pull request once it is open: CI, reviews, conflicts and `/crew fix`."""

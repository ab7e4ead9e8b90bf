"""Repositories for groups on joined machines. Only the hub fetches and pushes."""

"""The last state of each remote group's clone, kept on the hub so that the group can move.

A checkpoint holds the branches, the commits, the index and the files that git does not ignore. It
lacks ignored files, stashes, changes within submodules, and workspaces that are no clone.
"""

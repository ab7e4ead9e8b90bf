"""Takes commits out of a workspace, reads them in the mirror, and pushes them."""

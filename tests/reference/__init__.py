"""`make reference`: the parts of the docs that are written from the definitions."""

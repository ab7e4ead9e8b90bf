"""Reports and attached files: checked, kept on disk, uploaded and linked."""

"""The call with which each CLI's model makes a file of one line, or changes that line."""


def file_call(offered, path, old, new):
    """A tool's name and its arguments. With no `old`, the file is new."""
    if "Edit" in offered:
        if old:
            return "Edit", {"file_path": path, "old_string": old, "new_string": new}
        return "Write", {"file_path": path, "content": f"{new}\n"}
    if "create" in offered:
        if old:
            return "edit", {"path": path, "old_str": old, "new_str": new}
        return "create", {"path": path, "file_text": f"{new}\n"}
    if "todowrite" in offered:
        if old:
            return "edit", {"filePath": path, "oldString": old, "newString": new}
        return "write", {"filePath": path, "content": f"{new}\n"}
    if "edit" in offered:
        if old:
            return "edit", {"path": path, "edits": [{"oldText": old, "newText": new}]}
        return "write", {"path": path, "content": f"{new}\n"}
    change = f"Update File: {path}\n@@\n-{old}" if old else f"Add File: {path}"
    return "apply_patch", f"*** Begin Patch\n*** {change}\n+{new}\n*** End Patch\n"

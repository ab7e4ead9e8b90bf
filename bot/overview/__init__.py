"""The pinned issue that shows all threads, and the boxes on it and on dashboards."""

import tui_app  # noqa: F401  (for the pace of garbage collection that every command has)

"""From a path or an address to text and records. Nothing here knows of tasks."""

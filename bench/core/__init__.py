"""What every layer stands on: errors, components, storage, progress, hardware and plain text."""

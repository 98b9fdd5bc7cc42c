"""Internal. Plain data and small helpers that every other package may use: specs, records, events and settings."""

"""Internal. Moving a tool elsewhere and checking it there: export, import, relock, verify and sweep."""

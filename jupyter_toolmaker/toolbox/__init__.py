"""Internal. The stored tools: their versions, a project's pins, finding them, and freeing what they do not need."""

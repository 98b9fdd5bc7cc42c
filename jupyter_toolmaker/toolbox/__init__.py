"""Internal. The stored tools: their versions, a project's pins, searching them, and freeing unused cache space."""

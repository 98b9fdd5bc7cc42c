"""Internal. What talks to the user directly: live progress, forms and questions. Lower code is handed these as callbacks."""

"""Internal. Answering a question: a manager reuses or makes tools, and composes them in a sandbox."""

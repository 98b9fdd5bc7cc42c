"""Internal. Calling a function in its sandbox as if it were here."""

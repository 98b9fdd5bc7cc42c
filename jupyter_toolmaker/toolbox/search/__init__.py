"""Finding tools, in the user's own toolbox and the shared ones, by words and by meaning."""

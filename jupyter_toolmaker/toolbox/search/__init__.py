"""Finding tools, in her own toolbox and the shared ones, by words and by meaning."""

"""Internal. Fetching a repository, on the host, so that the user's git credentials work and stay outside the sandbox."""

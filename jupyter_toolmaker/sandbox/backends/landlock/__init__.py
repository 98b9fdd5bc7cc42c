"""Landlock and seccomp, for Linux with neither Docker nor user namespaces.

`backend` and `filter` run in the host's process. The other modules run in the launcher, which starts before each
command: they import as little as they can, and nothing from outside this folder.
"""

"""Events and records as text, HTML, Markdown and notebook cells. Nothing here prints or displays."""

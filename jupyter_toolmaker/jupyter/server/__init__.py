"""The Jupyter server extension: the toolbox and its makes, for the side panel."""

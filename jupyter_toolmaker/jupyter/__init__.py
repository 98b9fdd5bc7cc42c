"""Internal. The magics, and the server extension behind the side panel."""

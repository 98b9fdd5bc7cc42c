"""Internal. The toolbox, served to any agent over the Model Context Protocol."""

"""Internal. Installing a repository with no model: survey it, plan a recipe, and repair the recipe by rule until it works."""

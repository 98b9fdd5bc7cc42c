"""The bridges to other languages. Their text becomes part of a tool's code, so they import nothing else of ours."""

"""Internal. Live progress, forms and questions for the user. Lower levels receive these as callbacks."""

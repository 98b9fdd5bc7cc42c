"""Internal. Where untrusted code runs. Nothing above this package knows which back end it has, or any fixed path."""

"""The public array functions, each beside the `Operation` that it binds."""

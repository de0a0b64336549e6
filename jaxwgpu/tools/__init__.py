"""What shows people things: `explain`, `profile`, `adapters` and the command line."""

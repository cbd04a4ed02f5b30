"""What the commands that write do, from their arguments to a finished folder."""

"""Find, split and read archives."""

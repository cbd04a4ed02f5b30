"""What is written to disk: tables, runs, models and stores of versions."""

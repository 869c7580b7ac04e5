"""Reading and checking a scenario, and crossing its variants and sweep into cells."""

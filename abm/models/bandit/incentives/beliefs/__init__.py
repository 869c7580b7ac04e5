"""What a recommendation says about the arms: exactly, from the chances of all records, or as a
Monte Carlo estimate."""

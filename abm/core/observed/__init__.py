"""What the rows of a user's table mean, for any model: arms, features, totals and currencies."""

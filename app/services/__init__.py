"""One call for each thing that a user does."""

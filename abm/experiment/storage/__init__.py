"""Writing a results folder, and deciding whether a study may be resumed in it."""

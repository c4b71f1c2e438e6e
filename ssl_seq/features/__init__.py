"""What frames are turned into before a method sees them. None of it needs labels."""

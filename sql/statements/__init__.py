"""What the parser makes of each statement. Nothing in them is looked up yet."""

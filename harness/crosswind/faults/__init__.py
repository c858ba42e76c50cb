"""Apply, prove and undo one fault."""

"""Files to a `Trace`. Each format is recognised by content, then mapped to the tables."""

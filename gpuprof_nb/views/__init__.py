"""Charts, widgets and reports."""

"""What a trace is: table schemas, kernel names, health, errors, saving and opening."""

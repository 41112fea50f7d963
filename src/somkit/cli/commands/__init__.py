"""One module for each command. A command parses, makes one call, and prints."""

"""Everything that opens what earlier releases stored. The rest of somkit knows today's formats alone."""

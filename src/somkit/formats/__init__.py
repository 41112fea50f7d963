"""Files: tables, models, and the formats of other SOM tools."""

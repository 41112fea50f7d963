"""Model files, the formats of other SOM tools, and tables written out."""

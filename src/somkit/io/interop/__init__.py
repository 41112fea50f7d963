"""The files of SOM_PAK and the ESOM Tools, and the codebook as a table."""

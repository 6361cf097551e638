"""Write Parquet of any width and length in bounded memory.

Arrow's writer needs a whole row group at once, and keeps 800 bytes for each column of each group
to the end: gigabytes, for a table of k-mers. So it encodes a few columns at a time, as small files
of their own, and we join those.
"""

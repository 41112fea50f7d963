from .delimited import check_table_output as check_table_output
from .delimited import write_chunks as write_chunks
from .delimited import write_columns as write_columns
from .delimited import write_rows as write_rows
from .fcs import write_fcs as write_fcs

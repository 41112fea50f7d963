from .fcs import write_fcs as write_fcs
from .tables import check_table_output as check_table_output
from .tables import write_chunks as write_chunks
from .tables import write_columns as write_columns

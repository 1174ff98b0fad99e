from .tables.cells import Kind as Kind, is_total as is_total, plain as plain
from .tables.dates import AmbiguousDatesError as AmbiguousDatesError
from .tables.sources import check_size as check_size, is_table_name as is_table_name
from .tables.table import Table as Table
from .tables.reading import read_table as read_table, read_tables as read_tables
from .writing import (
    flat as flat,
    to_csv as to_csv,
    write_bytes as write_bytes,
    write_table as write_table,
    write_text as write_text,
)

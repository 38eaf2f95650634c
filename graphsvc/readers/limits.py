"""How much a file may ask of the reader, and how much is read at a time."""

MIB = 1 << 20

LINE_CHARS = 64 * MIB  # a line, or one JSON record
CELL_CHARS = 4 * MIB  # a cell of a CSV file
NESTING = 500  # levels of JSON; the parsers give up on a record at about twice this
COLUMNS = 16_384

# Compressed data may grow to EXPANSION times its size, and anything may grow to FREE_BYTES.
EXPANSION = 500
FREE_BYTES = 256 * MIB
WORKBOOK_BYTES = 1024 * MIB  # unpacked; a sheet is the one thing that is held whole

HEADER_ROWS = 50  # how far down the column names are looked for
REMEMBERED = 500_000  # facts that one record leaves for later ones
BATCH_ROWS = 100_000
BATCH_CHARS = 32 * MIB
BLOCK_CHARS = 4 * MIB

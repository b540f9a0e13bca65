"""Constants that the kernels share with the Python code that builds their tables."""

# The status of a line after a kernel has run.
LEFT = 0  # not parsed: the exact parser gets it, with the lines that continue it
TAKEN = 1  # parsed
CONTINUED = 2  # part of a record that starts on an earlier line
UNMATCHED = 3  # not parsed, and known not to match the pattern

# Flags for unusual bytes in a block.
BEYOND_ASCII, CONTROL = 1, 2  # the second is NUL, ESC or CR

ABSENT = -1  # the start of a span that is NULL

# A regex instruction is a row of these fields. It goes to MISS if its TEXT does not match.
OPERATION, NEXT, OTHER, MISS, SET, OTHER_SET, LEAST, MOST, TEXT, TEXT_SIZE, SLOT = range(11)
INSTRUCTION_SIZE = 11
FAIL, MATCH, RUN, RUN_TO_TEXT, LITERAL, CHOOSE, GIVE_BACK, SAVE, SKIP_SHAPE, LEARN_SHAPE = range(10)
AT_START, AT_END, AT_BOUNDARY = range(10, 13)
LANES = 64
MOST_CHOICES = 32  # the depth of one record's backtracking stack

# A character class is a table with one of these for each byte and for the record's end. After it
# come four byte ranges, and then two, each group covering every byte that is not INSIDE, for vector
# searches. A range is stored as its lowest byte and its width.
OUTSIDE, INSIDE, UNSURE = range(3)
END_OF_RECORD = 256
FOUR_RANGES, TWO_RANGES = 257, 265

# A shape is a template for up to 64 bytes: the lowest byte allowed at each offset, the width of
# each of those ranges, and the template's size.
SHAPE_SPANS, SHAPE_SIZE, SHAPE_ROW_SIZE = 64, 128, 129

# A node in the tree of wanted JSON values is a row of these fields. A scan updates the last three.
KIND, STARTS, CAPACITY, OWNER, FIRST, LAST, COUNT, KEPT_COUNT, LAST_LINE = range(9)
NODE_SIZE = 9
ANY, LEAF, STRUCT, ARRAY, MAP = range(5)
SKIPPED, ROOT = range(2)
MOST_DEPTH = 64
GUESSES = 256
GUESS_SIZE = 5
MOST_STEPS = 512
STEP_SIZE = 4

# An entry in the table of key names is a row of these fields.
NAME_START, NAME_SIZE, NAME_FIELD = range(3)
NAME_ROW_SIZE = 3
UNWANTED = -2  # the field of a name that is known, but whose value is not asked for
MOST_UNKNOWN = 64  # how many unknown keys a scan reports
DOUBTFUL_BYTES = 256  # where a `KeyTable`'s flags start, after its case-folding table

# The rules for reading a value are these fields.
READER, SIZE, LIMIT, SCALE, YEAR, MONTH, MONTH_NAME, DAY, HOUR, MINUTE, SECOND = range(11)
FIXED_SIZE, POINT, OTHER_POINT, HAS_OFFSET, LATEST, LATEST_YEAR = range(11, 17)
RULE_COUNT = 17
EXACT_NUMBER, FLOAT, TRUTH, DATE, TIME = range(5)

MD5, SHA1, SHA2 = range(3)

LANE_COUNT = 16  # the 32-bit numbers in a vector
VECTOR_SIZE = 64
WORD_SIZE = 8
VIEW_SIZE = 16
BITS_AT_ONCE = 16  # that `put_bit_indexes` lists
LIST_SLACK = VECTOR_SIZE + 8  # the spare items that `list_bits` needs

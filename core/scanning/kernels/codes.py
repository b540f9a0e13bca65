"""The numbers in the tables that drive the kernels, and in their answers."""

# The fate of a line.
LEFT = 0  # to the exact parser, with the lines that continue it
TAKEN = 1
CONTINUED = 2
UNMATCHED = 3  # left too, but known not to match

# What a block may hold.
BEYOND_ASCII, CONTROL = 1, 2  # the second is NUL, ESC or CR

ABSENT = -1  # the start of a span that is NULL

# An instruction of a pattern is a row of these fields. A TEXT that is absent leads to MISS.
OPERATION, NEXT, OTHER, MISS, SET, OTHER_SET, LEAST, MOST, TEXT, TEXT_SIZE, SLOT = range(11)
INSTRUCTION_SIZE = 11
FAIL, MATCH, RUN, RUN_TO_TEXT, LITERAL, CHOOSE, GIVE_BACK, SAVE, SKIP_SHAPE, LEARN_SHAPE = range(10)
AT_START, AT_END, AT_BOUNDARY = range(10, 13)
LANES = 64
MOST_CHOICES = 32  # that one record may have open

# A set has a verdict on each byte and on the record's end. Then it has four ranges, and again
# two, that hold every byte that is not inside. A range is its least byte and its span.
OUTSIDE, INSIDE, UNSURE = range(3)
END_OF_RECORD = 256
FOUR_RANGES, TWO_RANGES = 257, 265

# A shape has a range for each of 64 bytes, as their least bytes and their spans, and its size.
SHAPE_SPANS, SHAPE_SIZE, SHAPE_ROW_SIZE = 64, 128, 129

# A node of a JSON record's shape is a row of these fields. The last three change in a scan.
KIND, STARTS, CAPACITY, OWNER, FIRST, LAST, COUNT, KEPT_COUNT, LAST_LINE = range(9)
NODE_SIZE = 9
ANY, LEAF, STRUCT, ARRAY, MAP = range(5)
SKIPPED, ROOT = range(2)
MOST_DEPTH = 64
GUESSES = 256
GUESS_SIZE = 5
MOST_STEPS = 512
STEP_SIZE = 4

# A name by which a key finds its field is a row of these fields.
NAME_START, NAME_SIZE, NAME_FIELD = range(3)
NAME_ROW_SIZE = 3
UNWANTED = -2  # the field of a name that is known, but whose value is not asked for
MOST_UNKNOWN = 64  # keys that have no name, and are listed
DOUBTFUL_BYTES = 256  # where their flags start, after each byte's folded form

# The rules for reading a value are these fields.
READER, SIZE, LIMIT, SCALE, YEAR, MONTH, MONTH_NAME, DAY, HOUR, MINUTE, SECOND = range(11)
FIXED_SIZE, POINT, OTHER_POINT, HAS_OFFSET = range(11, 15)
RULE_COUNT = 15
EXACT_NUMBER, FLOAT, TRUTH, DATE, TIME = range(5)

VECTOR_SIZE = 64
WORD_SIZE = 8
VIEW_SIZE = 16
LIST_SLACK = VECTOR_SIZE + 8  # the room that a list of places needs to spare

"""Constants that the `json_nodes` kernel shares with its callers."""

# A node is a row of these fields. Nodes are numbered from 1 in the order of the text; 0 is none.
ROW, KIND, START, END, KEY_START, KEY_END, PARENT, PLACE, COUNT, PREVIOUS, LAST_CHILD = range(11)
IS_ODD = 11  # whether the value holds a number or an escape that would be printed otherwise
NODE_SIZE = 12

# A node's kind is its first byte, which for any number is a zero.
OBJECT, ARRAY, STRING, NUMBER, TRUE, FALSE, NULL = b'{["0tfn'

# The styles of the copy: numbers as they are written, or as Java prints them, and then also the
# keys in order. Only the roots of a sorted copy may be read.
AS_WRITTEN, PRINTED, SORTED = range(3)

"""The steps of the Avro kernel. Each is a kind, an argument and a step to jump to."""

LONG = 0
WORD = 1  # of as many bytes as the argument says
SPAN = 2  # as its start and end in 32 bits each; the argument is its size, if that is fixed
DECIMAL = 3  # a span that holds a number
OPTIONAL = 4  # notes whether there is a value, or else jumps; the argument is the branch of null
ITEM = 5  # goes on to the next item of an array or a map, or else notes their count and jumps
JUMP = 6

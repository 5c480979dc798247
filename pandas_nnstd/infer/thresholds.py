"""Every number on which a guess depends, with its reason."""

# Values or labels
MANY_VALUES = 10  # distinct ones. Fewer beside words are a scale such as 1, 2, 3, "many", which is best as labels
SEVERAL_VALUES, LARGELY = 5, 0.75  # distinct decimals or dates, and their share: as labels, they are worth a warning
MOST_WORDS = 5  # beside values get an output each. More are seldom categories, and mostly slips
MOSTLY = 0.9  # of the rows must hold a value for more words beside them to be slips, and not tickets or addresses
COMMON_WORD = 0.05  # of the rows with words. Among too many words to count, one this common is counted in every chunk
STRAY = 0.02  # of the rows. A form as rare as this is a slip, and says nothing about the column
PADDED = 0.05  # of the rows have a leading zero in any set of codes that are padded. Postal codes have a tenth
PADDED_WIDTH = 3  # digits. Codes of one width, with no shorter number beside them, may have few leading zeros
FEWEST_READ = 0.05  # of the rows must fit a kind that is named. With fewer, the wrong column was named

# Units
VALUES_WITH_KNOWN_UNIT = 3  # distinct ones. "2 kg" and "5 kg" alone are two labels
VALUES_WITH_MULTIPLIER = 4  # distinct ones. "4K" and "8K" alone are screens
MULTIPLIED = 0.1  # of whole numbers must have a multiplier. A rare "12B" is a flat's number
STRETCH = 2  # times the largest plain number. A rare multiplier that stays within it is one
BYTES = 1e7  # times the least value. Whole numbers with letters that span more are sizes, as "512B" and "4K" are
FLATTENED = 100  # times the largest plain number. If all multiplied ones lie beyond, "2B" is a stage beside 2 and 3

# Clock or stopwatch
LONGEST_RACE = 7 * 3600  # seconds. Times of day that all lie before this are rarer than races and songs
HOURS_OF_A_RACE = 4 * 3600  # seconds. "19:59" beside "1:02:03" has left out its hours, unlike "08:15" beside "17:45:03"
TIMES_OF_A_RACE = 3  # distinct ones, for that to mean anything
TIMETABLE = 100  # seconds. Times that are all multiples of this, as five minutes are, were planned and not measured

# Dates in disguise
EXCEL_DAYS = (10_000, 25_569, 60_000)  # 1927, 1970 and 2064: where such dates start, and between which they end
RECENT_EXCEL_DAYS = (40_179, 47_849)  # 2010 to 2030. Few quantities stay within so narrow a range, under any name
UNIX_SECONDS = (3e8, 2.5e9)  # 1979 to 2049
PACKED_DATES = (1900_01_01, 2100_12_31)

# Codes among values
FAR = 3  # spans beyond all other values, an extreme is no longer one of them
RECURRING_CODE = 3  # rows. 88 or -66 alone in fewer may be a true outlier, unlike a number of nines

# Ids
FEWEST_ROWS = 20  # for values that are all distinct to mean anything
NEARLY_ALL = 0.9  # of the rows have a value of their own in a column of ids, which may have some duplicates
SERIAL_NUMBER = 10_000  # and above. Under a name such as "account number", smaller numbers may count something
COUNTED_ROWS = 100  # for a run of whole numbers to be row numbers, and not an age or a rank
EVEN_SPREAD = 0.15  # is how far the standard deviation of row numbers lies from an even run's, after a random split

# Tags, by the pieces of distinct cells
CELLS_WITH_SEVERAL, SHARE_WITH_SEVERAL = 3, 0.2  # fewer are labels that happen to hold a comma
RECURRING_PIECES = 0.6  # are in more than one cell, unlike the clauses of prose
MOVING_PIECES = 0.25  # are first in one cell and later in another, unlike those of "Portland, OR"
WORDS_IN_A_TAG = 4  # on average. Longer pieces are clauses
MANY_PIECES, WORDS_IN_ONE_OF_MANY = 100, 2  # with so many between commas, even short ones are clauses
CELLS_OF_NUMBERS = 6  # distinct lists of whole numbers, for their lengths to show that they are no vectors

# Text
FEWEST_WORDS = 1.75  # in the average distinct cell: names of people and places reach it, and codes do not
LETTERS_IN_A_WORD = 4  # of a script without spaces, so that a name of up to six is a label
POOLED = 0.2  # of the rows. If more would lose their label to pooling, its words say more

# Spellings of a label
SHORTEST_WORD = 3  # letters. Shorter labels that differ by case are symbols, as the genotypes AA and Aa are
STRAY_SPELLING = 0.01  # of a label's rows. A rarer spelling is a slip, even of a symbol

# Class numbers in a target
MOST_CLASS_NUMBERS = 20  # more whole numbers are nearly always a quantity, such as an age
MOST_CLASSES, ROWS_IN_A_CLASS = 1000, 5  # within these, a run from 0 or 1 that skips none could still be classes

"""How a record stores the structure of its text, from which features/markdown.py writes Markdown.

`block_shapes` has a row of int16 for each block, and `spans` a row of int32 for each link, code or emphasis in the
main text. Both may be empty: then each block is a paragraph.
"""

# Columns of a shape.
STYLE, QUOTE_DEPTH, LIST_DEPTH, ITEM, JOINS = range(5)
SHAPE_COLUMNS = 5
# Values of STYLE; 1 to 6 are the headings. A table's row has a tab between each two cells.
PARAGRAPH, CODE_LINE, TABLE_ROW = 0, 7, 8
# ITEM is 0 unless the block starts a list item: then it is BULLET, or the item's number plus one.
BULLET = -1
# JOINS is 0 unless the block continues the last one's paragraph, code or table: then one more than the empty lines.

# Columns of a span. GAP is the bytes since the end of the last span. TARGET is 0, or counts the main text's links.
GAP, LENGTH, MARK, TARGET = range(4)
SPAN_COLUMNS = 4
# Values of MARK.
PLAIN, ITALIC, BOLD, CODE = range(4)

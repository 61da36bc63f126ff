"""Wiki edits and changed pages in, the measures that tell vandalism from honest work out."""

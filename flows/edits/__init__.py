"""Scoring, training on and watching wiki edits. None of it needs a run, or waits for one."""

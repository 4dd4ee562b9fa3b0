"""A whole site as one zip, which any database and any storage can take back.

manifest.json         the format, the migrations applied, and what the zip holds
tables/NAME.jsonl     a line of column names, then a line a row
files/NAME            each stored file
"""

"""The sections of a report, each worded once as blocks. `document` puts them in order."""

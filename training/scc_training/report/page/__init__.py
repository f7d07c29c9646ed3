"""The HTML page: its template, its style and the geometry of its charts."""

"""Input and output: reading what people type, describing results, and writing files safely."""

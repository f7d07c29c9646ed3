"""What a player sees and does: its layout, its numbering and its encodings."""

"""Input formats. Each has a `Reader` that surveys a file, then reads ranges of positions in it."""

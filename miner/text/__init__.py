"""Raw text to tokens, sentences and paragraphs, with offsets."""

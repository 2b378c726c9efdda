"""Label a treebank with explicit relations by rule, for a language with no discourse corpus."""

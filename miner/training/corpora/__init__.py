"""One reader for each way that publishers lay out a discourse corpus."""

"""Element types, streams, and samples and batches on either device."""

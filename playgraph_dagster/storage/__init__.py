"""Where files go: staged batches and outputs, in a folder or a bucket."""

"""What `reads.recommend` is made of: a ranking, and the counts that it ranks by."""

"""From a reader's table to a tested network. Only `contest` and `plots` are slow to import."""

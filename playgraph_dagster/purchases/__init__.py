"""Purchases: line items, the rules that fold them into the graph, and their sources."""

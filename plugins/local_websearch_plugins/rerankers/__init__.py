"""Rerankers: how well each text suits a query."""

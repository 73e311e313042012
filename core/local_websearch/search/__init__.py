"""Plan, ask the providers, fuse, rerank and quote."""

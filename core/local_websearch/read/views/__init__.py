"""What one `fetch_content` call shows of a stored page."""

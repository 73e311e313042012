"""Measures the reading of PDFs, office files and scans."""

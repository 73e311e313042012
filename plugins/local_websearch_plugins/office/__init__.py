"""Reads Word, Excel, PowerPoint, OpenDocument and RTF files, which anydoc parses.

anydoc shows hidden text and drops some that is shown, so each format has a module that first
prepares a file for it. `convert` runs the steps, and `markdown` writes what anydoc returns.
"""

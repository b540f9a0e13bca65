"""The statements that define and maintain tables with a table format."""

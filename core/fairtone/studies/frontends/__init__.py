"""Front-ends compared on recordings: records, findings and tables for page and command."""

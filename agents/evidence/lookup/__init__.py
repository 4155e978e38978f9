"""Finding a figure or a quotation in a page."""

"""Markdown as each platform shows it: parsed once, laid out as blocks, drawn in a dialect, split to fit."""

"""How likely a figure is to be a copy, a result or a mistake, by weights that were fitted to labelled answers."""

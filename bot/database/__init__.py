"""The two kinds of database behind one interface, and the format of what they hold."""

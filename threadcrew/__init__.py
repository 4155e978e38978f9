"""What a soul's tools.py may import from threadcrew. This package is the whole Python API."""

from threadcrew.context import ToolContext
from threadcrew.records import Person, Place, Source

__all__ = ["Person", "Place", "Source", "ToolContext"]

from tests.patterns.conftest import room

__all__ = ["room"]

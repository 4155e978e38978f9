from tests.fakes.slack.workspace import FakeSlack

__all__ = ["FakeSlack"]

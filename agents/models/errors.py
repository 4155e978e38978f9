"""How a model call fails."""


class ModelFailed(Exception):
    """No model gave a usable reply. The text is fit for the thread: short, with no secret and no raw body."""


class TooLong(ModelFailed):
    """The request does not fit the model's context."""

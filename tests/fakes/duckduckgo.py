"""Search falls back on ddgs, whose client is native code that the socket guard does not cover."""

from ddgs.exceptions import DDGSException


def offline(*_, **__):
    raise DDGSException("Tests do not reach a search engine.")

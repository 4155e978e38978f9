"""Which certificates are trusted."""

import ssl

import truststore


def system_certificates() -> ssl.SSLContext:
    """Trust what the operating system trusts. Python from python.org has no certificates on macOS."""
    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

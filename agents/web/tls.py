"""Which certificates are trusted."""

import platform
import ssl
from functools import cache

import truststore


@cache
def system_certificates() -> ssl.SSLContext:
    """Trust what the operating system trusts. Python from python.org has no certificates on macOS."""
    if platform.system() == "Linux":
        # OpenSSL's store is the system's here, and truststore would read it again for each connection.
        return ssl.create_default_context()
    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

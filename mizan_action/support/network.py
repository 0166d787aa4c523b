"""What a company's network asks of every client: a proxy, and a certificate authority of its own."""

import os
from pathlib import Path
from urllib.parse import urlsplit

_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
_AUTHORITIES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS")
NETWORK_VARIABLES = frozenset({*_PROXIES, *map(str.lower, _PROXIES), *_AUTHORITIES, "AWS_CA_BUNDLE"})
TRUST_FIX = "Set SSL_CERT_FILE to a file that holds the certificate of its authority, or of your proxy's."


def authorities_file() -> str | None:
    """For the clients that do not read this variable by themselves: requests and botocore."""
    path = os.environ.get("SSL_CERT_FILE", "")
    return path if Path(path).is_file() else None


def proxy_for(url: str) -> str | None:
    import urllib.request

    parts = urlsplit(url)
    proxy = None if urllib.request.proxy_bypass(parts.netloc) else urllib.request.getproxies().get(parts.scheme)
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy

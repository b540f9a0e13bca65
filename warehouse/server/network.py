"""Where a server listens, and the TLS that any address but loopback needs."""

from __future__ import annotations

import ipaddress
import socket
import ssl
from dataclasses import dataclass
from pathlib import Path

from cryptography import x509

from warre.core.errors import SemanticError, StorageError


@dataclass(frozen=True)
class Endpoint:
    """`names` are those that the certificate is for."""

    address: str
    tls: ssl.SSLContext | None = None
    names: tuple[str, ...] = ()

    def jdbc_url(self, port: int) -> str:
        return f"jdbc:hive2://{self._host}:{port}/default{';ssl=true' if self.tls else ''}"

    def web_url(self, port: int) -> str:
        return f"{'https' if self.tls else 'http'}://{self._host}:{port}/"

    @property
    def _host(self) -> str:
        host = next((name for name in self.names if "*" not in name), self.address)
        return f"[{host}]" if ":" in host else host


def endpoint(host: str, certificate: Path | None, key: Path | None) -> Endpoint:
    """Resolves the name only once, so that the address we check is the one we bind."""
    address = _resolved(host)
    if certificate:
        return Endpoint(address, _tls(certificate, key), _names_in(certificate))
    if not ipaddress.ip_address(address).is_loopback:
        raise SemanticError(
            f"--host {host} would send passwords and rows over the network unencrypted; "
            "give --tls-cert and --tls-key too"
        )
    return Endpoint(address)


def _resolved(host: str) -> str:
    try:
        found = socket.getaddrinfo(host, 0, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise SemanticError(f"--host {host!r} is neither an address nor a known name") from None
    return str(min(found, key=lambda each: each[0] != socket.AF_INET)[4][0])


def _tls(certificate: Path, key: Path | None) -> ssl.SSLContext:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(certificate, key)
    except OSError as error:
        is_unfit = isinstance(error, ssl.SSLError)
        reason = "expected a certificate and its own key, as PEM" if is_unfit else error.strerror
        files = f"{certificate} and {key}" if key else certificate
        raise StorageError(f"cannot use {files} for TLS: {reason}") from None
    return context


def _names_in(certificate: Path) -> tuple[str, ...]:
    extensions = x509.load_pem_x509_certificates(certificate.read_bytes())[0].extensions
    try:
        names = extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    except x509.ExtensionNotFound:
        raise SemanticError(f"{certificate} names no host; give it a subjectAltName") from None
    addresses = names.get_values_for_type(x509.IPAddress)
    return (*names.get_values_for_type(x509.DNSName), *map(str, addresses))

"""A certificate authority that lives in memory, so that its key never reaches a disk."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

#: Certificates date from so long ago, which covers a machine whose clock is behind.
_AGE = timedelta(days=30)
_DECADE = 3650 * 86400


@dataclass(frozen=True)
class Issued:
    """In PEM form."""

    certificate: bytes
    key: bytes


class Authority:
    def __init__(self, name: str) -> None:
        self._name = _subject(name)
        self._key = ec.generate_private_key(ec.SECP256R1())
        own = _draft(self._name, self._key, _DECADE)
        self.certificate = self._sign(own.add_extension(x509.BasicConstraints(True, 0), True))

    def issue(self, host_name: str, seconds: float) -> Issued:
        """For a client and a server. It ends so many seconds from now, or ago if negative."""
        key = ec.generate_private_key(ec.SECP256R1())
        uses = [ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH]
        draft = (
            _draft(_subject(host_name), key, seconds)
            .add_extension(x509.BasicConstraints(False, None), True)
            .add_extension(x509.SubjectAlternativeName([x509.DNSName(host_name)]), False)
            .add_extension(x509.ExtendedKeyUsage(uses), False)
        )
        private = key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )
        return Issued(self._sign(draft), private)

    def _sign(self, draft: x509.CertificateBuilder) -> bytes:
        signed = draft.issuer_name(self._name).sign(self._key, hashes.SHA256())
        return signed.public_bytes(serialization.Encoding.PEM)


def _subject(name: str) -> x509.Name:
    parts = {NameOID.ORGANIZATION_NAME: "Crosswind", NameOID.COMMON_NAME: name}
    return x509.Name([x509.NameAttribute(kind, value) for kind, value in parts.items()])


def _draft(
    subject: x509.Name, key: ec.EllipticCurvePrivateKey, seconds: float
) -> x509.CertificateBuilder:
    now = datetime.now(UTC)
    end = now + timedelta(seconds=seconds)
    return (
        x509.CertificateBuilder()
        .subject_name(subject)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(min(now, end) - _AGE)
        .not_valid_after(end)
    )

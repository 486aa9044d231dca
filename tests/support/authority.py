"""A certificate authority for the servers that the tests start."""
import ssl
import subprocess
from pathlib import Path

NAMES = "DNS:*.example.test,DNS:localhost,IP:127.0.0.1"


class Authority:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.issued: dict[str, Path] = {}
        self.certificate = self.make("root", "-addext", "keyUsage=keyCertSign")

    def make(self, name: str, *options: "str | Path") -> Path:
        certificate = self.folder / f"{name}.pem"
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj",
                        f"/CN={name}", "-keyout", certificate.with_suffix(".key"), "-out", certificate, *options],
                       check=True, capture_output=True)
        certificate.chmod(0o644)
        return certificate

    def identity(self, names: str = NAMES) -> ssl.SSLContext:
        if names not in self.issued:
            self.issued[names] = self.make(
                f"leaf{len(self.issued)}", "-CA", self.certificate, "-CAkey", self.certificate.with_suffix(".key"),
                "-addext", f"subjectAltName={names}", "-addext", "basicConstraints=CA:FALSE")
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.issued[names], self.issued[names].with_suffix(".key"))
        return context

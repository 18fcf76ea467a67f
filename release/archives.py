"""`make archives`: a ready-made archive for each family of built-in sources, with checksums."""

import hashlib
import subprocess
import sys
from pathlib import Path

from tfext.catalog import built_ins

TARGETS = ["linux-x86_64", "linux-arm64", "alpine-x86_64", "macos-arm64", "windows-x86_64"]


def main(folder: Path, flags: list[str]) -> None:
    families: dict[str, list[str]] = {}
    for name in built_ins():
        # aws-list carries every service's model, which the other AWS sources should not pay for.
        families.setdefault(name if name == "aws-list" else name.partition("-")[0], []).append(name)
    flags = flags or [f"--target={target}" for target in TARGETS]
    for family, names in families.items():
        build = ["build", *names, "-o", str(folder / f"{family}.pyz"), *flags]
        build += ["--aws-service=all"] if family == "aws-list" else []
        subprocess.run([sys.executable, "-m", "tfext_cli", *build], check=True)
    sums = [
        f"{hashlib.sha256(p.read_bytes()).hexdigest()}  {p.name}\n" for p in sorted(folder.glob("*.pyz*"))
    ]
    (folder / "SHA256SUMS").write_text("".join(sums))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])

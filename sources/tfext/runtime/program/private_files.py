"""The names of files that a wildcard never packs, because they hold secrets or belong to one machine."""

from fnmatch import fnmatchcase

_PATTERNS = (
    *(".env", ".env.*", "*.env", ".envrc", ".netrc", ".terraformrc", "*.tfrc", "*.tfrc.json", ".aws", ".ssh"),
    *("*.tfstate", "*.tfstate.*", "*.tfvars", "*.tfvars.json", "*.tfplan", "tfplan"),
    *("*.pem", "*.key", "*.p12", "*.pfx", "*.ppk", "*.jks", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"),
    *(".git", ".terraform", ".terragrunt-cache", ".tfext-guard", "*.pyz", "*.pyz.lock"),
    *(".venv", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".ds_store"),
)


def is_private(name: str) -> bool:
    return any(fnmatchcase(name.lower(), pattern) for pattern in _PATTERNS)

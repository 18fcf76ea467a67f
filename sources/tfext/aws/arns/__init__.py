"""What an ARN names, and the Terraform type and import id for it."""

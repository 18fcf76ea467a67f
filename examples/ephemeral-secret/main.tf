# Uses a source's result during an apply, and stores it in neither the plan nor the state.
#
#   tfext build token_source.py -o token.pyz
#   terraform init && terraform apply -var token_file=PATH

terraform {
  required_version = ">= 1.10"

  required_providers {
    local = { source = "hashicorp/local", version = ">= 2.7" }
  }
}

variable "token_file" {
  type = string
}

ephemeral "local_command" "token" {
  command   = "python3"
  arguments = ["-I", "-S", "${path.module}/token.pyz"]
  stdin     = jsonencode({ path = var.token_file })
}

locals {
  token = jsondecode(ephemeral.local_command.token.stdout).token
}

# An ephemeral value may go to a provider block, a write-only argument or a provisioner.
resource "terraform_data" "deploy" {
  provisioner "local-exec" {
    command     = "printf %s \"$TOKEN\" | wc -c > token-length.txt"
    environment = { TOKEN = local.token }
  }
}

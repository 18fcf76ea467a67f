# A file for each repository of a Gitea organization, however many pages they fill.
# For GitHub, set api = "github" and url = "https://api.github.com/orgs/NAME/repos", and export GITHUB_TOKEN.
#
#   tfext build rest-list -o modules/http.pyz --modules
#   export GITEA_TOKEN=...
#   terraform init && terraform apply

terraform {
  required_providers {
    local = {
      source = "hashicorp/local"
    }
  }
}

variable "gitea_url" {
  type = string
}

variable "organization" {
  type = string
}

module "repositories" {
  source    = "./modules/rest-list"
  api       = "gitea"
  url       = "${var.gitea_url}/api/v1/orgs/${var.organization}/repos"
  where     = "!archived"
  key_field = "name"
}

resource "local_file" "repository" {
  for_each = module.repositories.items

  filename = "${path.module}/repositories/${each.key}.json"
  content  = jsonencode({ clone_url = each.value.clone_url, private = each.value.private })
}

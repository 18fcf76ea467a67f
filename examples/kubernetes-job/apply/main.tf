terraform {
  backend "kubernetes" {
    secret_suffix     = "example"
    in_cluster_config = true
  }
}

variable "namespace" {
  type = string
}

data "external" "services" {
  program = ["sh", "/opt/sources.pyz", "kubernetes-objects"]

  query = {
    api_version = "v1"
    kind        = "Service"
    namespace   = var.namespace
    key_field   = "name"
  }

  lifecycle {
    postcondition {
      condition     = length(self.result) > 0
      error_message = "The namespace has no Service."
    }
  }
}

# Stands for whatever you keep for each Service, like a DNS record or a monitor.
resource "terraform_data" "monitor" {
  for_each = data.external.services.result
  input    = jsondecode(each.value).labels
}

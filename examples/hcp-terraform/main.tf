# Gives the provider and the source the same dynamic credentials, and fails if they ever differ.

terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = ">= 5.0" }
  }
}

variable "tfc_aws_dynamic_credentials" {
  description = "HCP Terraform sets this when a workspace has several dynamic AWS credentials."
  type = object({
    default = object({ shared_config_file = string })
    aliases = map(object({ shared_config_file = string }))
  })
}

provider "aws" {
  region                  = "us-east-1"
  shared_config_files     = [var.tfc_aws_dynamic_credentials.default.shared_config_file]
  skip_metadata_api_check = true
}

data "aws_caller_identity" "current" {}

module "cdn" {
  source              = "./modules/tfext/aws-cloudfront-distributions"
  shared_config_file  = var.tfc_aws_dynamic_credentials.default.shared_config_file
  allowed_account_ids = [data.aws_caller_identity.current.account_id]
}

output "distribution_ids" {
  value = keys(module.cdn.items)
}

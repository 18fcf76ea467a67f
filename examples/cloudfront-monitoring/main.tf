# Turns on CloudFront's additional metrics for every distribution in the account.
#
#   tfext build aws-cloudfront-distributions -o cdn.pyz
#   terraform init && terraform apply

terraform {
  required_providers {
    aws      = { source = "hashicorp/aws", version = ">= 5.0" }
    external = { source = "hashicorp/external", version = ">= 2.3.3" }
  }
}

# The program cannot see this block. Both read their credentials from the environment.
provider "aws" {
  region                  = "us-east-1"
  skip_metadata_api_check = true # remove this to use an EC2 instance's role
}

data "aws_caller_identity" "current" {}

data "external" "distributions" {
  program = ["python3", "-I", "-S", "${path.module}/cdn.pyz", "aws-cloudfront-distributions"]

  query = {
    allowed_account_ids = data.aws_caller_identity.current.account_id # fail if the two disagree
    value_field         = "domain_name"
  }

  lifecycle {
    postcondition {
      condition     = length(self.result) > 0
      error_message = "No distributions were found, so every subscription would be destroyed."
    }
  }
}

resource "aws_cloudfront_monitoring_subscription" "all" {
  for_each        = data.external.distributions.result
  distribution_id = each.key

  monitoring_subscription {
    realtime_metrics_subscription_config {
      realtime_metrics_subscription_status = "Enabled"
    }
  }
}

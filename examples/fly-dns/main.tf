# DNS records for a Fly.io app's public addresses.
#
#   tfext build fly-ips -o modules/fly.pyz --modules
#   export FLY_API_TOKEN=...    # from `fly tokens create readonly`
#   terraform init && terraform apply

terraform {
  required_providers {
    aws = {
      source = "hashicorp/aws"
    }
  }
}

variable "app" {
  type = string
}

variable "zone_id" {
  type = string
}

variable "hostname" {
  type = string
}

module "addresses" {
  source = "./modules/fly-ips"
  app    = var.app
}

resource "aws_route53_record" "app" {
  for_each = { for address, ip in module.addresses.items : ip.dns_type => address... }

  zone_id = var.zone_id
  name    = var.hostname
  type    = each.key
  ttl     = 300
  records = each.value
}

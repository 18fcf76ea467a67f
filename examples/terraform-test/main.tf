# A configuration that is tested with no credentials and no API to reach.
#
#   tfext build
#   terraform init && terraform test    # or: tofu init && tofu test

module "addresses" {
  source              = "./modules/fly-ips"
  app                 = "shop"
  max_missing_percent = 50
}

# This stands for your DNS provider's record.
resource "terraform_data" "record" {
  for_each = { for address, ip in module.addresses.items : ip.dns_type => address... }

  input = each.value
}

# From `tfext run modules/fly.pyz -q app=shop --mock --module addresses`.
override_module {
  target = module.addresses
  outputs = {
    items = {
      "192.0.2.1" = {
        address    = "192.0.2.1"
        dns_type   = "A"
        egress     = false
        ip_version = "v4"
        private    = false
        region     = "global"
        shared     = true
      }
      "2001:db8::1" = {
        address    = "2001:db8::1"
        dns_type   = "AAAA"
        egress     = false
        ip_version = "v6"
        private    = false
        region     = "global"
        shared     = false
      }
    }
  }
}

run "each_kind_of_address_gets_a_record" {
  command = plan

  assert {
    condition     = terraform_data.record["A"].input == ["192.0.2.1"]
    error_message = "The A record must hold the IPv4 address."
  }

  assert {
    condition     = terraform_data.record["AAAA"].input == ["2001:db8::1"]
    error_message = "The AAAA record must hold the IPv6 address."
  }
}

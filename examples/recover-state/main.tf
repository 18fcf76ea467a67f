# Every resource carries its stack and its own address in tags, so a lost state can be rebuilt.
#
#   terraform init && terraform apply
#   rm terraform.tfstate*
#   tfext imports --tag stack=shop --address-tag address -q regions=us-east-1,eu-west-1 > imports.tf
#   terraform apply    # imports, and changes nothing

terraform {
  required_version = ">= 1.5"

  required_providers {
    aws = { source = "hashicorp/aws", version = ">= 6.0" }
  }
}

provider "aws" {
  region                  = "us-east-1"
  skip_metadata_api_check = true # remove this to use an EC2 instance's role

  default_tags {
    tags = { stack = "shop" }
  }
}

resource "aws_sns_topic" "orders" {
  name = "shop-orders"
  tags = { address = "aws_sns_topic.orders" }
}

resource "aws_cloudwatch_log_group" "app" {
  name              = "/shop/app"
  retention_in_days = 30
  tags              = { address = "aws_cloudwatch_log_group.app" }
}

resource "aws_cloudwatch_log_group" "app_europe" {
  region            = "eu-west-1"
  name              = "/shop/app"
  retention_in_days = 7
  tags              = { address = "aws_cloudwatch_log_group.app_europe" }
}

resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
  tags       = { address = "aws_vpc.main" }
}

"""`make demo`: builds the CloudFront archive and runs it against a local stand-in for AWS."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from rigs import environment, tools
from rigs.aws import local_aws
from rigs.terraform import Terraform

SOURCE = "aws-cloudfront-distributions"
FOLDER = Path("dist/demo").absolute()


def tfext(*arguments):
    print(f"\n$ tfext {' '.join(arguments)}", flush=True)
    subprocess.run([sys.executable, "-m", "tfext_cli", *arguments], cwd=FOLDER, check=True)


def plan():
    try:
        print("\nFetching Terraform and its providers (once)...", flush=True)
        terraform = Terraform(FOLDER, aws=True, python=None)
    except tools.MissingTool as missing:
        print(f"Leaving out `terraform plan`: {missing}")
        return
    shutil.copy(Path(__file__).with_name("cloudfront-monitoring") / "main.tf", FOLDER)
    print("\n$ terraform plan", flush=True)
    done = terraform.init()("plan", "-input=false")
    print(done.stdout.partition("\n\u2500")[0] + done.stderr)
    sys.exit(done.returncode)


def main():
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    tfext("build", SOURCE, "-o", "cdn.pyz")
    environment.scrub()
    with local_aws() as aws:
        os.environ["AWS_ENDPOINT_URL"] = aws.url
        for name in ("shop", "blog", "docs"):
            aws.add_distributions(1, Comment=f"The {name}", aliases=[f"{name}.example.com"])
        print("\nA local moto now holds three distributions.")
        tfext("run", "cdn.pyz", "-q", "value_field=aliases")
        plan()


if __name__ == "__main__":
    main()

"""Run only by a build: finds the services that an archive needs, and cuts botocore down to them."""

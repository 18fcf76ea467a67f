resources:
  - access.yaml
  - job.yaml
secretGenerator:
  - name: terraform-configuration
    files:
      - main.tf

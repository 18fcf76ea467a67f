resources:
  - ../apply
patches:
  - target:
      kind: Job
    patch: |
      - { op: replace, path: /metadata/name, value: terraform-destroy }
      - { op: replace, path: /spec/template/spec/containers/0/args, value: [destroy] }

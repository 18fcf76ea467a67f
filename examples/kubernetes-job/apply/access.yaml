apiVersion: v1
kind: ServiceAccount
metadata:
  name: terraform
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: terraform
rules:
  # The state and its lock. This reaches every Secret of the namespace, so give Terraform one of its own.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, create, update]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
  # What the source lists.
  - apiGroups: [""]
    resources: [services]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: terraform
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: terraform
subjects:
  - kind: ServiceAccount
    name: terraform

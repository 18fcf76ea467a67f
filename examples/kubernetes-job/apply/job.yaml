apiVersion: batch/v1
kind: Job
metadata:
  name: terraform-apply
spec:
  backoffLimit: 0 # someone should read a failed run before the next
  template:
    spec:
      restartPolicy: Never
      serviceAccountName: terraform
      terminationGracePeriodSeconds: 600 # time for what is in flight to reach the state
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: terraform
          image: terraform-with-sources
          workingDir: /work
          command:
            - sh
            - -ec
            # exec makes Terraform the process that gets SIGTERM. Until then, the trap stops an apply from starting.
            - |
              trap 'exit 143' TERM
              cp /configuration/* .
              terraform init -backend-config="namespace=$TF_VAR_namespace"
              exec terraform "$0" -auto-approve
          args: [apply]
          env:
            - { name: HOME, value: /tmp }
            - { name: CHECKPOINT_DISABLE, value: "1" }
            - { name: TF_INPUT, value: "0" }
            - { name: TF_CLI_ARGS, value: -no-color }
            - name: TF_VAR_namespace
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: configuration, mountPath: /configuration, readOnly: true }
            - { name: work, mountPath: /work }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: configuration
          secret:
            secretName: terraform-configuration
        - { name: work, emptyDir: {} }
        - { name: tmp, emptyDir: {} }

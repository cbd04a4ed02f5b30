# Relearn every night in one pod, in local mode. The image needs Java and nonword.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: nonword-relearn
spec:
  schedule: "30 2 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # Enough retries, with their growing pauses, to outlast the claim of a pod that was killed.
      backoffLimit: 8
      podFailurePolicy:
        rules:
          # A retry cannot mend a wrong command (2) or a version that was kept aside (3).
          - action: FailJob
            onExitCodes: { operator: In, values: [2, 3] }
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: relearn
              image: YOUR-IMAGE
              command: [nonword, relearn, "s3://bucket/crawl", --store, "s3://bucket/nonword"]
              args: [--set, store.window_days=90]
              envFrom:
                - secretRef: { name: nonword-s3 }
              resources:
                requests: { cpu: "8", memory: 16Gi }
                limits: { cpu: "8", memory: 16Gi }

# A KubeRay job:  kubectl apply -f jobs/rayjob.yaml
# Build the image from jobs/Dockerfile. The service account needs access to your buckets.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: discourse-miner
spec:
  entrypoint: miner run
  runtimeEnvYAML: |
    env_vars:
      MINER_INPUT: s3://my-bucket/corpus
      MINER_OUTPUT: s3://my-bucket/relations
  # A retry gets a new cluster, and resumes from the output. Do not combine it with --overwrite.
  backoffLimit: 5
  shutdownAfterJobFinishes: true
  rayClusterSpec:
    rayVersion: 2.61.0
    headGroupSpec:
      rayStartParams:
        num-cpus: "0"
      template:
        spec:
          serviceAccountName: &account discourse-miner
          containers:
            - name: ray-head
              image: &image registry.example.com/discourse-miner:latest
              resources:
                limits: {cpu: "2", memory: 8Gi}
    workerGroupSpecs:
      - groupName: cpu
        replicas: 2
        minReplicas: 2
        maxReplicas: 2
        rayStartParams: {}
        template:
          spec:
            serviceAccountName: *account
            containers:
              - name: ray-worker
                image: *image
                resources:
                  limits: {cpu: "8", memory: 16Gi}
      - groupName: gpu
        replicas: 4
        minReplicas: 4
        maxReplicas: 4
        rayStartParams: {}
        template:
          spec:
            serviceAccountName: *account
            containers:
              - name: ray-worker
                image: *image
                resources:
                  limits: {cpu: "4", memory: 16Gi, nvidia.com/gpu: "1"}

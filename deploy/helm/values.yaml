# The image that you built from the Containerfile, as your cluster can pull it. Required.
image: ""
imagePullSecrets: []

# A Secret with ca.crt, node.crt, node.key, proxy.crt, proxy.key and access.
secret: postlink

store:
  # s3://BUCKET/PREFIX or an HTTP URL. Without one, the nodes share nothing.
  url: ""
  # A Secret with the AWS_ variables.
  secret: ""

node:
  replicas: 3
  # The daemon would otherwise size itself by the whole machine. Keep these below the resources.
  jobs: 8
  memory: 12G
  maxSize: 40G
  resources:
    requests: {cpu: 8, memory: 16Gi}
    limits: {memory: 16Gi}
  storage: 50Gi
  storageClassName: ""
  # Further flags of postlinkd, such as --max-queue=500.
  extraArgs: []
  nodeSelector: {}

proxy:
  replicas: 2
  serviceType: ClusterIP
  resources:
    requests: {cpu: 500m, memory: 256Mi}
    limits: {memory: 1Gi}

clusterDomain: cluster.local

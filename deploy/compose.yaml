# Three nodes and a proxy on one machine. FARM is the folder with the certificates, access and
# node.env. OWNER is the UID:GID that can read them.
name: postlink

x-confined: &confined
  image: ${IMAGE:-postlink:0.1.0}
  # It is built from the Containerfile. A registry's image of that name would be a stranger's.
  pull_policy: never
  user: ${OWNER:?set it to the UID:GID that owns the keys}
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  init: true
  restart: unless-stopped
  stop_grace_period: 15m

x-node: &node
  <<: *confined
  env_file: ${FARM:?set it to the folder with the certificates}/node.env
  tmpfs: [/tmp]
  secrets:
    - {source: ca.crt, target: /etc/postlink/ca.crt}
    - {source: node.crt, target: /etc/postlink/node.crt}
    - {source: node.key, target: /etc/postlink/node.key}
    - {source: access, target: /etc/postlink/access}

services:
  node1: {<<: *node, volumes: ["cache1:/var/cache/postlink"]}
  node2: {<<: *node, volumes: ["cache2:/var/cache/postlink"]}
  node3: {<<: *node, volumes: ["cache3:/var/cache/postlink"]}
  proxy:
    <<: *confined
    command: [haproxy, -W, -db, -f, /etc/postlink/haproxy.cfg]
    stop_signal: SIGUSR1
    depends_on: [node1, node2, node3]
    ports: ["7420:7420"]
    volumes: ["./haproxy.cfg:/etc/postlink/haproxy.cfg:ro"]
    secrets:
      - {source: ca.crt, target: /etc/postlink/ca.crt}
      - {source: proxy.crt, target: /etc/postlink/proxy.crt}
      - {source: proxy.key, target: /etc/postlink/proxy.key}

volumes:
  cache1:
  cache2:
  cache3:

secrets:
  access: {file: "${FARM}/access"}
  ca.crt: {file: "${FARM}/ca.crt"}
  node.crt: {file: "${FARM}/node.crt"}
  node.key: {file: "${FARM}/node.key"}
  proxy.crt: {file: "${FARM}/proxy.crt"}
  proxy.key: {file: "${FARM}/proxy.key"}

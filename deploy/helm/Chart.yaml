apiVersion: v2
name: postlink
description: A farm of postlink daemons behind HAProxy
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"

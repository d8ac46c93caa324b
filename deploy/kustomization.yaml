# No image is published: build one from the Dockerfile, and name it here or in an overlay.
#   images: [{name: evenkeel, newName: registry.example.com/evenkeel, newTag: 0.2.2}]
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - crd.yaml
  - namespace.yaml
  - operator.yaml
configurations:
  - kustomize-config.yaml

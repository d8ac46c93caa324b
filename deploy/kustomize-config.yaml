# The operator also runs its own image as an init container, so `images` must change both.
images:
  - kind: Deployment
    path: spec/template/metadata/annotations/evenkeel.dev\/helper-image

# yaml-language-server: $schema=../../packages/graph/schema.json
name: package
description: Build one target and pack it.

inputs:
  tag: { required: true }
  target: { required: true }
  into: { required: true, description: The folder for the archive }

nodes:
  - id: build
    bash: echo "app $INPUTS.tag for $INPUTS.target" > $ARTIFACTS_DIR/app

  - id: archive
    depends_on: [build]
    bash: |
      set -e
      name=app-$INPUTS.tag-$INPUTS.target.tar
      tar -cf $INPUTS.into/"$name" -C $ARTIFACTS_DIR app
      echo "$name"

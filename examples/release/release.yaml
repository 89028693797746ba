# yaml-language-server: $schema=../../packages/graph/schema.json
name: release
description: Check a release, package it for each target, and publish it once someone approves.

inputs:
  version: { default: 1.4.0, description: The version to release }
  targets: { default: [linux-x64, linux-arm64, darwin-arm64], description: What to package it for }

returns: publish

nodes:
  - id: plan
    bash: |
      [[ $INPUTS.version =~ ^[0-9]+\.[0-9]+\.[0-9]+$ ]] || { echo "Not a version: $INPUTS.version" >&2; exit 1; }
      echo v$INPUTS.version

  # These two run side by side.
  - id: test
    depends_on: [plan]
    bash: echo "Tests of $plan.output pass"
    timeout: 600000
    retry: { max_attempts: 2, on_error: all }

  - id: notes
    depends_on: [plan]
    bash: echo "Release notes for $plan.output" | tee $ARTIFACTS_DIR/NOTES.md

  # One sub-run of package.yaml for each target.
  - id: package
    depends_on: [test]
    workflow: package
    with: { tag: $plan.output, into: $ARTIFACTS_DIR }
    fan_out: { items: $INPUTS.targets, as: target, max_parallel: 2, join: all_success }

  # The run pauses here, for as long as it takes, with no process left running.
  - id: review
    depends_on: [package, notes]
    approval:
      message: Publish $plan.output with $package.output?
      capture_response: true

  - id: publish
    depends_on: [review]
    bash: |
      set -e
      mkdir -p $STATE_DIR/published/$plan.output
      cp $ARTIFACTS_DIR/NOTES.md $ARTIFACTS_DIR/*.tar $STATE_DIR/published/$plan.output
      echo "Published $plan.output ($review.output)"

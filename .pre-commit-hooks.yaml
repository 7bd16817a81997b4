# Each uses the verigate on PATH.
- id: verigate
  name: verigate
  entry: verigate run --allow-dirty --reuse
  language: system
  pass_filenames: false
  always_run: true
  stages: [commit]
- id: verigate-staged
  name: verigate
  entry: verigate run --staged --reuse
  language: system
  pass_filenames: false
  always_run: true
  stages: [commit]
- id: verigate-push
  name: verigate
  entry: ci/hooks/pre-push
  language: script
  pass_filenames: false
  always_run: true
  verbose: true
  stages: [push]

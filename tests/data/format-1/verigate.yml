profile: filtered
timeout: 5m
ignore: [out]
redact: ['ID-[0-9]+']
rule-overrides: {sudo: forbidden}
checks:
  one: {run: 'echo "<testsuite><testcase/></testsuite>" > out', junit: out, network: blocked}
  two:
    run: [chmod, u+r, .]
    needs: one
    approve: file-permission
    env: {A: b}
    pass-env: C
    limits: {cpu: 1m, output: 2MiB}
    deny-read: secret
    network: {allow: example.org}

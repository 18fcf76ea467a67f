# Runners as strict as a locked-down agent: an unknown uid, a read-only root, and only a temp folder.
x-runner: &runner
  user: "12345:12345"
  read_only: true
  network_mode: host
  command: ["sleep", "3600"]
  stop_signal: SIGKILL
  tmpfs:
    - /tmp:exec,mode=1777
    - /home/good:exec,uid=12345,mode=700
    - /home/full:exec,uid=12345,mode=700,size=1m
    - /home/noexec:noexec,uid=12345,mode=700
    - /home/read-only:ro,uid=12345,mode=700
  volumes:
    - ${TEST_ARCHIVES}:/archives:ro
    - ${TEST_PYTHON}:/opt/python:ro

services:
  bookworm:
    <<: *runner
    image: tfext-test-bookworm
  trixie:
    <<: *runner
    image: tfext-test-trixie
  old-glibc:
    <<: *runner
    image: tfext-test-glibc-2.17
    environment:
      PATH: /opt/python/bin:/bin

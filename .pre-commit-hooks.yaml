# Both run on every commit, because an archive may include any kind of file, and removing one counts too.
- id: tfext-check
  name: tfext build --check
  description: Fail if an archive of tfext.toml, its lock or its modules are out of date.
  entry: tfext build --check
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"

- id: tfext-build
  name: tfext build
  description: Rebuild the archives of tfext.toml, with their locks and modules.
  entry: tfext build
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, manual]
  minimum_pre_commit_version: "3.2.0"

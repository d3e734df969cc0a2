# These hooks use the tools of the active environment, so that their versions match those of .ci/run.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: ruff check --fix --force-exclude
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: ruff format --force-exclude
        language: system
        types: [python]
      - id: lint-imports
        name: import levels
        entry: lint-imports
        language: system
        types: [python]
        pass_filenames: false

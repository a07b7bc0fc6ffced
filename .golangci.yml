version: "2"

run:
  allow-parallel-runners: true
  build-tags: [models]

formatters:
  enable: [gofmt, goimports]

linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, misspell, nolintlint, revive, unconvert, usetesting]
  exclusions:
    presets: [std-error-handling]
  settings:
    depguard:
      # Imports point down the list in docs/architecture.md.
      rules:
        below-the-library:
          files: ["**/internal/**", "!**/internal/cli/**", "!$test"]
          deny:
            - { pkg: "github.com/archmax/archmax$", desc: only the command line builds on the public package }
            - { pkg: "github.com/archmax/archmax/internal/cli$", desc: nothing builds on the command line }
        below-the-platform:
          files: ["**/internal/**", "!**/internal/{checkout,cli,client,platform,server}/**", "!$test"]
          deny:
            - { pkg: github.com/archmax/archmax/internal/platform, desc: the harness runs without a server }
        platform-knows-no-routes:
          files: ["**/internal/platform/**", "!$test"]
          deny:
            - { pkg: github.com/archmax/archmax/internal/server, desc: routes call the platform }
        concepts-stand-alone:
          files: ["**/internal/platform/*/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/archmax/archmax/internal/platform/blob
            - github.com/archmax/archmax/internal/platform/db
            - github.com/archmax/archmax/internal/platform/egress
            - github.com/archmax/archmax/internal/platform/flatfs
            - github.com/archmax/archmax/internal/platform/names
            - github.com/archmax/archmax/internal/platform/problem
            - github.com/archmax/archmax/internal/platform/variables
            - github.com/archmax/archmax/internal/platform/vault
          deny:
            - { pkg: github.com/archmax/archmax/internal/platform, desc: "a concept imports no sibling, and use cases join them" }
        engine-knows-no-host:
          files: ["**/internal/engine/**", "!$test"]
          deny:
            - { pkg: database/sql, desc: the engine takes a session store }
            - { pkg: net/http, desc: the engine takes a model and tools }
            - { pkg: os, desc: the engine takes file systems }
            - { pkg: github.com/archmax/archmax/internal/cases, desc: cases drive the engine }
            - { pkg: github.com/archmax/archmax/internal/check, desc: checks sit above the engine }
            - { pkg: github.com/archmax/archmax/internal/connect, desc: the engine takes tools }
        below-the-engine:
          files: ["**/internal/{model,script,session,workspace}/**", "!$test"]
          deny:
            - { pkg: github.com/archmax/archmax/internal/engine, desc: the engine builds on these }
        pure:
          files: ["**/internal/{diag,glob,policy,value,workflow,yamldoc}/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/archmax/archmax/internal/diag
            - github.com/archmax/archmax/internal/glob
            - github.com/archmax/archmax/internal/textfile
            - github.com/archmax/archmax/internal/value
            - github.com/archmax/archmax/internal/workflow
            - github.com/archmax/archmax/internal/yamldoc
          deny:
            - { pkg: github.com/archmax/archmax, desc: parsing and decisions are the bottom layer }
            - { pkg: os, desc: parsing and decisions do no I/O }
            - { pkg: net/http, desc: parsing and decisions do no I/O }

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

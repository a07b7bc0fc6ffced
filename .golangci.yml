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
            - { pkg: github.com/archmax/archmax/internal/httpapi, desc: routes call the platform }
        concepts-stand-alone:
          files: ["**/internal/platform/*/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/archmax/archmax/internal/infra/blob
            - github.com/archmax/archmax/internal/infra/db
            - github.com/archmax/archmax/internal/infra/egress
            - github.com/archmax/archmax/internal/infra/flatfs
            - github.com/archmax/archmax/internal/service/names
            - github.com/archmax/archmax/internal/base/problem
            - github.com/archmax/archmax/internal/service/kits/variables
            - github.com/archmax/archmax/internal/infra/vault
          deny:
            - { pkg: github.com/archmax/archmax/internal/platform, desc: "a concept imports no sibling, and use cases join them" }
        engine-knows-no-host:
          files: ["**/internal/runtime/engine/**", "!$test"]
          deny:
            - { pkg: database/sql, desc: the engine takes a session store }
            - { pkg: net/http, desc: the engine takes a model and tools }
            - { pkg: os, desc: the engine takes file systems }
            - { pkg: github.com/archmax/archmax/internal/analysis/cases, desc: cases drive the engine }
            - { pkg: github.com/archmax/archmax/internal/analysis/validate, desc: checks sit above the engine }
            - { pkg: github.com/archmax/archmax/internal/runtime/mcptools, desc: the engine takes tools }
        below-the-engine:
          files: ["**/internal/{model,script,session,workspace}/**", "!$test"]
          deny:
            - { pkg: github.com/archmax/archmax/internal/runtime/engine, desc: the engine builds on these }
        pure:
          files: ["**/internal/{diag,glob,policy,value,workflow,yamldoc}/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/archmax/archmax/internal/base/diag
            - github.com/archmax/archmax/internal/base/glob
            - github.com/archmax/archmax/internal/base/textfile
            - github.com/archmax/archmax/internal/base/value
            - github.com/archmax/archmax/internal/spec/workflow
            - github.com/archmax/archmax/internal/base/yamldoc
          deny:
            - { pkg: github.com/archmax/archmax, desc: parsing and decisions are the bottom layer }
            - { pkg: os, desc: parsing and decisions do no I/O }
            - { pkg: net/http, desc: parsing and decisions do no I/O }

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

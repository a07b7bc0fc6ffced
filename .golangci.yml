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
      # Imports point down the diagram in docs/architecture.md.
      rules:
        # Each rule keeps one layer from all that are below it.
        spec-is-above:
          files: ["**/internal/base/**", "!$test"]
          deny:
            - { pkg: github.com/archmax/archmax/internal/spec, desc: a lower layer cannot import it }
        runtime-is-above:
          files: ["**/internal/{base,spec}/**", "!$test"]
          deny:
            - { pkg: github.com/archmax/archmax/internal/runtime, desc: a lower layer cannot import it }
        assemble-is-above:
          files: ["**/internal/{base,spec,runtime}/**", "!$test"]
          deny:
            - { pkg: github.com/archmax/archmax/internal/assemble, desc: a lower layer cannot import it }
        analysis-is-above:
          files: ["**/internal/{base,spec,runtime,assemble}/**", "!$test"]
          deny:
            - { pkg: github.com/archmax/archmax/internal/analysis, desc: a lower layer cannot import it }
        infra-is-above:
          files: ["**/internal/{base,spec,runtime,assemble,analysis}/**", "!$test"]
          deny:
            - { pkg: github.com/archmax/archmax/internal/infra, desc: a lower layer cannot import it }
        service-is-above:
          files: ["**/internal/{base,spec,runtime,assemble,analysis,infra}/**", "!$test"]
          deny:
            - { pkg: github.com/archmax/archmax/internal/service, desc: a lower layer cannot import it }
        app-is-above:
          files: ["**/internal/{base,spec,runtime,assemble,analysis,infra,service}/**", "!$test"]
          deny:
            - { pkg: github.com/archmax/archmax/internal/app, desc: a lower layer cannot import it }
        httpapi-is-above:
          files: ["**/internal/{base,spec,runtime,assemble,analysis,infra,service,app}/**", "!$test"]
          deny:
            - { pkg: github.com/archmax/archmax/internal/httpapi, desc: a lower layer cannot import it }
        cli-is-above:
          files: ["**/internal/{base,spec,runtime,assemble,analysis,infra,service,app,httpapi}/**", "!$test"]
          deny:
            - { pkg: github.com/archmax/archmax/internal/cli, desc: a lower layer cannot import it }
        the-library-is-above:
          files: ["**/internal/{base,spec,runtime,assemble,analysis,infra,service,app,httpapi}/**", "!$test"]
          deny:
            - { pkg: "github.com/archmax/archmax$", desc: only the command line builds on the public package }
        infra-knows-no-agents:
          files: ["**/internal/infra/**", "!$test"]
          deny:
            - { pkg: github.com/archmax/archmax/internal/spec, desc: infra builds on base alone }
            - { pkg: github.com/archmax/archmax/internal/runtime, desc: infra builds on base alone }
            - { pkg: github.com/archmax/archmax/internal/assemble, desc: infra builds on base alone }
            - { pkg: github.com/archmax/archmax/internal/analysis, desc: infra builds on base alone }
        # The services are in rows too.
        services-for-content:
          files: ["**/internal/service/{agents,identity,index,names,rehearsal,sessions,wire}/**", "!$test"]
          deny:
            - { pkg: github.com/archmax/archmax/internal/service/content, desc: declare an interface for a later service }
            - { pkg: github.com/archmax/archmax/internal/service/decisions, desc: declare an interface for a later service }
            - { pkg: github.com/archmax/archmax/internal/service/kits, desc: declare an interface for a later service }
            - { pkg: github.com/archmax/archmax/internal/service/notifications, desc: declare an interface for a later service }
            - { pkg: github.com/archmax/archmax/internal/service/resources, desc: declare an interface for a later service }
            - { pkg: github.com/archmax/archmax/internal/service/spend, desc: declare an interface for a later service }
        services-for-releases:
          files: ["**/internal/service/{agents,content,decisions,identity,index,kits,names,notifications,rehearsal,resources,sessions,spend,wire}/**", "!$test"]
          deny:
            - { pkg: github.com/archmax/archmax/internal/service/environments, desc: declare an interface for a later service }
            - { pkg: github.com/archmax/archmax/internal/service/gate, desc: declare an interface for a later service }
            - { pkg: github.com/archmax/archmax/internal/service/machines, desc: declare an interface for a later service }
            - { pkg: github.com/archmax/archmax/internal/service/publishing, desc: declare an interface for a later service }
        the-runner:
          files: ["**/internal/service/{agents,content,decisions,environments,gate,identity,index,kits,machines,names,notifications,publishing,rehearsal,resources,sessions,spend,wire}/**", "!$test"]
          deny:
            - { pkg: github.com/archmax/archmax/internal/service/runner, desc: declare an interface for a later service }
        services-for-requests:
          files: ["**/internal/service/{agents,content,decisions,environments,gate,identity,index,kits,machines,names,notifications,publishing,rehearsal,resources,runner,sessions,spend,wire}/**", "!$test"]
          deny:
            - { pkg: github.com/archmax/archmax/internal/service/bulk, desc: declare an interface for a later service }
            - { pkg: github.com/archmax/archmax/internal/service/editor, desc: declare an interface for a later service }
            - { pkg: github.com/archmax/archmax/internal/service/evaluations, desc: declare an interface for a later service }
            - { pkg: github.com/archmax/archmax/internal/service/insights, desc: declare an interface for a later service }
            - { pkg: github.com/archmax/archmax/internal/service/intake, desc: declare an interface for a later service }
            - { pkg: github.com/archmax/archmax/internal/service/tenants, desc: declare an interface for a later service }
        routes-have-no-sql:
          files: ["**/internal/httpapi/**", "!$test"]
          deny:
            - { pkg: database/sql, desc: routes call the services }
        engine-knows-no-host:
          files: ["**/internal/runtime/engine/**", "!$test"]
          deny:
            - { pkg: database/sql, desc: the engine takes a session store }
            - { pkg: net/http, desc: the engine takes a model and tools }
            - { pkg: os, desc: the engine takes file systems }
            - { pkg: github.com/archmax/archmax/internal/runtime/mcptools, desc: the engine takes tools }
            - { pkg: github.com/archmax/archmax/internal/runtime/model/, desc: the engine takes a model }
        below-the-engine:
          files: ["**/internal/runtime/{model,script,session,workspace}/**", "!$test"]
          deny:
            - { pkg: github.com/archmax/archmax/internal/runtime/engine, desc: the engine builds on these }
        spec-does-no-io:
          files: ["**/internal/spec/**", "!$test"]
          deny:
            - { pkg: os, desc: parsing and decisions do no I/O }
            - { pkg: net/http, desc: parsing and decisions do no I/O }

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

export CGO_ENABLED ?= 0

.PHONY: build web sdk test test-models lint lint-go lint-web lint-python python-tools baselines fuzz bench release vulncheck

build:
	go build -o bin/archmax ./cmd/archmax

# The app's build and its API types are committed, so that Go alone makes the binary.
web: web/node_modules/.package-lock.json
	npm --prefix web run types
	npm --prefix web run build

web/node_modules/.package-lock.json: web/package-lock.json
	npm --prefix web ci --no-audit --no-fund

test:
	go test ./...

# Runs the examples' cases on a small real model. docs/evaluation.md has the method and the settings.
ARCHMAX_TEST_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/archmax-test-models

test-models: export ARCHMAX_TEST_CACHE := $(abspath $(ARCHMAX_TEST_CACHE))
test-models: export PATH := $(PATH):$(abspath $(ARCHMAX_TEST_CACHE))/llama.cpp/bin
test-models:
	internal/testenv/realmodel/prepare.sh "$$ARCHMAX_TEST_CACHE"
	go test -tags models ./internal/testenv/realmodel -count 1 -v -timeout 0 -run '$(RUN)'

lint: lint-go lint-web lint-python

# golangci-lint includes the checks of go vet.
lint-go:
	go mod tidy -diff
	golangci-lint run ./...
	cd bench && go mod tidy -diff && golangci-lint run ./...

lint-web: web/node_modules/.package-lock.json sdk/typescript/node_modules/.package-lock.json
	npm --prefix web run lint
	sdk/typescript/node_modules/.bin/tsc --project sdk/typescript
	web/node_modules/.bin/eslint --config web/eslint.outside.js bench examples internal sdk
	web/node_modules/.bin/prettier --config web/package.json --check --log-level warn \
	  'sdk/**/*.{ts,mjs}' '!sdk/typescript/src/schema.ts' 'examples/embedded-chat/**/*.{js,css,html}'

sdk/typescript/node_modules/.package-lock.json: sdk/typescript/package-lock.json
	npm --prefix sdk/typescript ci --ignore-scripts --no-audit --no-fund

PYTHON_TOOLS = $(ARCHMAX_TEST_CACHE)/python-tools
RUFF_OPTIONS = --no-cache --line-length 120 --target-version py310

# Beside the tools, it has what the checked code imports.
python-tools:
	test -d "$(PYTHON_TOOLS)" || python3 -m venv "$(PYTHON_TOOLS)"
	"$(PYTHON_TOOLS)/bin/pip" install --quiet ruff==0.17.8 mypy==2.5.0 datamodel-code-generator==0.118.0 \
	  gguf==0.19.0 httpx==0.29.0 httpx-sse==0.4.3 standardwebhooks==1.4.2

lint-python: python-tools
	"$(PYTHON_TOOLS)/bin/ruff" check $(RUFF_OPTIONS) --extend-select E,I,ANN,B,UP .
	"$(PYTHON_TOOLS)/bin/ruff" format $(RUFF_OPTIONS) --check --exclude models.py sdk/python
	"$(PYTHON_TOOLS)/bin/mypy" --strict --cache-dir "$(PYTHON_TOOLS)/cache" internal/testenv/realmodel
	"$(PYTHON_TOOLS)/bin/mypy" --strict --cache-dir "$(PYTHON_TOOLS)/cache" --python-version 3.10 sdk/python/src sdk/python/test

# The clients' types are committed, so that they install from a checkout without Go.
PRINT_OPENAPI = go run ./web/openapi

sdk: web/node_modules/.package-lock.json python-tools
	mkdir -p bin
	$(PRINT_OPENAPI) >bin/openapi.json
	web/node_modules/.bin/openapi-typescript bin/openapi.json --default-non-nullable=false --output sdk/typescript/src/schema.ts
	"$(PYTHON_TOOLS)/bin/datamodel-codegen" --input bin/openapi.json --input-file-type openapi \
	  --output-model-type typing.TypedDict --no-use-closed-typed-dict --target-python-version 3.10 \
	  --use-field-description --use-single-line-docstring --formatters builtin \
	  --custom-file-header "$$(printf '# Generated from the OpenAPI document by make sdk. Do not edit it.\n# ruff: noqa: E501')" \
	  --output sdk/python/src/archmax_client/models.py

# Adds what is new in the Go API, the routes and the commands to what CI holds later code to.
baselines:
	ARCHMAX_UPDATE_BASELINES=1 go test . ./internal/httpapi ./internal/cli -count 1 -run Baseline

FUZZTIME ?= 30s

fuzz:
	@set -e; for package in $$(go list ./...); do \
	  for target in $$(go test -list '^Fuzz' $$package | grep '^Fuzz'); do \
	    go test $$package -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME); \
	  done; \
	done

bench:
	go test ./... -p 1 -run '^$$' -bench . -timeout 30m
	go run -C bench .

# Archives for every system, in dist/. It publishes nothing.
release:
	goreleaser release --snapshot --clean

vulncheck:
	go run golang.org/x/vuln/cmd/govulncheck@v1.10.0 ./...

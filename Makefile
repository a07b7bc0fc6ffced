export CGO_ENABLED ?= 0

.PHONY: build web test test-models lint lint-go lint-web lint-python baselines fuzz bench release vulncheck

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

lint-web: web/node_modules/.package-lock.json
	npm --prefix web run lint
	web/node_modules/.bin/eslint --config web/eslint.outside.js bench examples internal

PYTHON_TOOLS = $(ARCHMAX_TEST_CACHE)/python-tools

lint-python:
	test -d "$(PYTHON_TOOLS)" || python3 -m venv "$(PYTHON_TOOLS)"
	"$(PYTHON_TOOLS)/bin/pip" install --quiet ruff==0.17.8 mypy==2.5.0 gguf==0.19.0
	"$(PYTHON_TOOLS)/bin/ruff" check --no-cache --line-length 120 --extend-select E,I,ANN,B,UP internal/testenv/realmodel
	"$(PYTHON_TOOLS)/bin/mypy" --strict --cache-dir "$(PYTHON_TOOLS)/cache" internal/testenv/realmodel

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

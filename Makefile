VERSION  ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
REVISION ?= $(shell git rev-parse HEAD 2>/dev/null || echo unknown)
BRANCH   ?= $(shell git branch --show-current 2>/dev/null)
VERSION_PACKAGE := github.com/prometheus/common/version
LDFLAGS = -X $(VERSION_PACKAGE).Version=$(VERSION) -X $(VERSION_PACKAGE).Revision=$(REVISION) -X $(VERSION_PACKAGE).Branch=$(BRANCH)

MODULES := $(patsubst %/go.mod,%,$(wildcard ./go.mod ./*/go.mod ./*/*/go.mod))

GOLANGCI_LINT_VERSION := v2.15.0
TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/kube-headroom/bin

# Tests that lack an outside program add a line to this file: the reason, a tab, the test.
export SKIPPED_TESTS_LOG := $(CURDIR)/bin/skipped-tests

# The seeded comparisons run CASES cases, starting at SEED.
SEED  ?= 1
CASES ?= 100

.PHONY: build test test-unit test-race test-control-plane rollout-cases apply-cases hpa-cases vet lint

build: ## Write bin/kube-headroom
	go build -ldflags '$(LDFLAGS)' -o bin/kube-headroom ./cmd/exporter

test: test-unit test-control-plane ## Run the tests of every module

test-unit: ## Run the tests that need Go alone
	@set -ex; for module in $(filter-out ./test,$(MODULES)); do go -C $$module test ./...; done

test-race: ## Run the product's unit tests under the race detector
	go test -race ./...

# One package at a time, as each runs its own control plane; never from the
# cache, which knows nothing of the programs that they run.
test-control-plane: ## Run the tests in test/, against real servers
	@mkdir -p bin && rm -f '$(SKIPPED_TESTS_LOG)'
	go -C test build ./...
	go -C test test -p 1 -count 1 -timeout 30m ./...
	@if [ -s '$(SKIPPED_TESTS_LOG)' ]; then \
		echo; echo '!!!!!!!!!!!!!!!! SOME TESTS WERE SKIPPED !!!!!!!!!!!!!!!!'; \
		sort '$(SKIPPED_TESTS_LOG)' | awk -F '\t' '$$1 != reason { reason = $$1; print "\n" reason } { print "  skipped " $$2 }'; \
	fi

rollout-cases: ## Compare rollout verdicts with real restarts: make rollout-cases SEED=5000 CASES=1000
	go -C test test -count 1 -timeout 0 -v -run '^TestSeeded$$' ./rollouts -seed $(SEED) -cases $(CASES)

apply-cases: ## Compare check --apply with really applying: make apply-cases SEED=5000 CASES=300
	go -C test test -count 1 -timeout 0 -v -run '^TestSeeded$$' ./apply -seed $(SEED) -cases $(CASES)

hpa-cases: ## Compare HPA diagnoses with the real controller: make hpa-cases SEED=5000 CASES=600
	go -C test test -count 1 -timeout 0 -v ./hpas -seed $(SEED) -cases $(CASES)

vet: ## Run go vet on every module
	@set -ex; for module in $(MODULES); do go -C $$module vet ./...; done

lint: ## Run golangci-lint on every module, installing it on first use
	@go version -m '$(TOOLS)/golangci-lint' 2>/dev/null | grep -qF '$(GOLANGCI_LINT_VERSION)' || \
		GOBIN='$(TOOLS)' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
	@set -ex; for module in $(MODULES); do (cd $$module && '$(TOOLS)/golangci-lint' run --allow-serial-runners ./...); done

# The chart's appVersion is the version of a release, and the image tag that the chart asks for.
RELEASE   := $(shell sed -n 's/^appVersion: //p' deploy/helm/Chart.yaml)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/arm64 windows/amd64
IMAGE     ?= kube-headroom
ENGINE    ?= docker

.PHONY: generate-chart image test-image release

generate-chart: ## Write the dashboards' JSON, and copy it and the rules into the chart
	go -C dashboards/generator run . ..
	rm -f deploy/helm/files/*
	cp alerts/*.yaml dashboards/*.json deploy/helm/files/

image: ## Build the image: make image IMAGE=REGISTRY/kube-headroom ENGINE=buildah
	$(ENGINE) build --tag $(IMAGE):$(RELEASE) --build-arg VERSION=$(RELEASE) --build-arg REVISION=$(REVISION) $(IMAGE_FLAGS) .

test-image: ## Build the image for amd64 and arm64 and run it; needs buildah and root
	bash test/ship/image.sh

release: VERSION = $(RELEASE)
release: ## Write an archive for each of PLATFORMS, the packaged chart and their checksums to dist/; needs helm
	rm -rf dist
	helm package --destination dist deploy/helm
	@set -ex; for platform in $(PLATFORMS); do \
		os=$${platform%/*} arch=$${platform#*/}; name=kube-headroom-$(RELEASE).$$os-$$arch; \
		mkdir -p dist/$$name/alerts dist/$$name/dashboards; \
		CGO_ENABLED=0 GOOS=$$os GOARCH=$$arch go build -trimpath -ldflags '-s -w $(LDFLAGS)' \
			-o dist/$$name/kube-headroom$$(GOOS=$$os go env GOEXE) ./cmd/exporter; \
		cp -R LICENSE $(wildcard *.md) docs dist/$$name; \
		cp -R alerts/*.yaml alerts/examples dist/$$name/alerts; \
		cp dashboards/*.json dist/$$name/dashboards; \
		tar -C dist -czf dist/$$name.tar.gz $$name; \
		rm -r dist/$$name; \
	done
	cd dist && shasum -a 256 *gz >sha256sums.txt

.PHONY: bench bench-files soak

# docs/performance.md lists the flags.
bench: ## Measure against kube-state-metrics: make bench BENCH='-nodes 500 -peer=false'
	go -C test test -timeout 0 -v -run '^$$' -bench Cost -benchtime 1x ./bench $(BENCH)

bench-files: ## Measure check -f against jq: make bench-files BENCH='-dump-nodes 500'
	go -C test test -timeout 0 -run '^$$' -bench Dump -benchtime 1x ./bench $(BENCH)

soak: ## Churn a real control plane for 15 minutes, and check that the exporter stays flat and right
	go -C test test -timeout 0 -v -run '^$$' -bench Soak -benchtime 1x ./faults

.PHONY: generate-metrics screenshots

generate-metrics: ## Write docs/metrics.md from the collectors
	go test ./collector -run '^TestReferenceIsCurrent$$' -update

screenshots: ## Save each page in light, dark and phone width to bin/screenshots, and renew docs/page.png
	mkdir -p bin/screenshots
	go -C test test -count 1 ./page -screenshots '$(CURDIR)/bin/screenshots'
	cp bin/screenshots/first-screen.png docs/page.png

version: "2"

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - exhaustive
    - gocognit
    - gocritic
    - gosec
    - intrange
    - makezero
    - misspell
    - modernize
    - nilerr
    - noctx
    - nolintlint
    - revive
    - sloglint
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      rules:
        product:
          files: ["!$test", "!**/test/**"]
          deny:
            - pkg: k8s.io/client-go/kubernetes
              desc: the full clientset and its scheme cost start-up time and memory
            - pkg: k8s.io/client-go/informers
              desc: informers keep whole API objects
            - pkg: k8s.io/kubectl
              desc: it brings in the full clientset
    exhaustive:
      default-signifies-exhaustive: true
      ignore-types: [^k8s\.io/]
    gocognit:
      min-complexity: 30
    gosec:
      excludes:
        - G115 # Kubernetes' counts are int32 throughout.
        - G304 # Reading the files that the user names is the job.
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    rules:
      # Tests run programs, fetch from loopback and draw from seeded generators.
      - path: (^test/|_test\.go$)
        linters: [gosec]
      # Tables of situations read best in the builders' own words.
      - path: _test\.go$
        text: dot-imports

formatters:
  enable: [gofmt, goimports]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

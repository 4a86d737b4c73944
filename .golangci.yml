version: "2"

run:
  build-tags: [long]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, gci]
  settings:
    gci:
      sections: [standard, default, localmodule]

linters:
  default: none
  # `go vet` runs by itself in scripts/test.
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errcheck
    - errorlint
    - forbidigo
    - gochecknoinits
    - gocritic
    - ineffassign
    - intrange
    - misspell
    - nolintlint
    - revive
    - rowserrcheck
    - staticcheck
    - unconvert
    - unused
    - usestdlibvars
    - usetesting
  settings:
    errorlint:
      errorf: false # %s is how an error's text is passed on without its identity
    gocritic:
      disabled-checks: [ifElseChain]
    nolintlint:
      require-explanation: true
      require-specific: true
      allow-unused: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{allow-types-before: "*testing.T,testing.TB"}]
        - name: error-naming
        - name: error-return
        - name: exported
          arguments: [disable-checks-on-methods, disable-stuttering-check]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: var-declaration
    staticcheck:
      checks: [all, -ST1005, -QF1008] # errors that users read are sentences; naming an embedded field can be the clearer way
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^http\.(Get|Head|Post|PostForm|DefaultClient|DefaultTransport|Transport)$
          msg: every request leaves through internal/egress
        - pattern: ^(net|tls)\.(Dial.*)$
          msg: every connection is dialled by internal/egress
    depguard:
      # Imports point down: cli, server, door, execute, toolset, apply, project, connection, secret,
      # access, then manifest, catalog and openapi, then runner, store, tool and the leaves.
      rules:
        doors:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/server/**", "!**/internal/door/**", "!$test"]
          deny:
            - {pkg: github.com/errand-run/errand/internal/door, desc: imports point down}
        top:
          files: ["**/internal/**", "!**/internal/cli/**", "!$test"]
          deny:
            - {pkg: github.com/errand-run/errand/internal/cli, desc: imports point down}
            - {pkg: github.com/errand-run/errand/internal/server, desc: imports point down}
        agent:
          files: ["**/internal/**", "!**/internal/{cli,server,door}/**", "!$test"]
          deny:
            - {pkg: github.com/errand-run/errand/internal/agent, desc: imports point down}
        toolset:
          files: ["**/internal/toolset/**", "!$test"]
          deny:
            - &execute {pkg: github.com/errand-run/errand/internal/execute, desc: imports point down}
        file:
          files: ["**/internal/file/**", "!$test"]
          deny:
            - *execute
        apply:
          files: ["**/internal/apply/**", "!$test"]
          deny:
            - *execute
            - &toolset {pkg: github.com/errand-run/errand/internal/toolset, desc: imports point down}
        project:
          files: ["**/internal/project/**", "!$test"]
          deny:
            - *execute
            - *toolset
            - &apply {pkg: github.com/errand-run/errand/internal/apply, desc: imports point down}
        connection:
          files: ["**/internal/connection/**", "!$test"]
          deny:
            - *execute
            - *toolset
            - *apply
            - &project {pkg: github.com/errand-run/errand/internal/project, desc: imports point down}
        secret:
          files: ["**/internal/{secret,grant}/**", "!$test"]
          deny:
            - *execute
            - *toolset
            - *apply
            - *project
            - &connection {pkg: github.com/errand-run/errand/internal/connection, desc: imports point down}
        access:
          files: ["**/internal/access/**", "!$test"]
          deny:
            - *execute
            - *toolset
            - *apply
            - *project
            - *connection
            - &secret {pkg: github.com/errand-run/errand/internal/secret, desc: imports point down}
        definitions:
          files: ["**/internal/{manifest,catalog,openapi,graphql,oauth,sso,search}/**", "!$test"]
          deny:
            - *execute
            - *toolset
            - *apply
            - *project
            - *connection
            - *secret
            - &access {pkg: github.com/errand-run/errand/internal/access, desc: imports point down}
        runners:
          files: ["**/internal/{runner,store,tool}/**", "!$test"]
          deny:
            - *execute
            - *toolset
            - *apply
            - *project
            - *connection
            - *secret
            - *access
            - {pkg: github.com/errand-run/errand/internal/manifest, desc: imports point down}
            - {pkg: github.com/errand-run/errand/internal/catalog, desc: imports point down}
            - {pkg: github.com/errand-run/errand/internal/openapi, desc: imports point down}
        store:
          files: ["**/internal/{store,tool}/**", "!$test"]
          deny:
            - {pkg: github.com/errand-run/errand/internal/runner, desc: imports point down}
        leaves:
          files: ["**/internal/{keyring,redact,egress,budget,placeholder,expression,spelling,invisible,paging}/**", "!$test"]
          list-mode: lax
          allow: [github.com/errand-run/errand/internal/budget]
          deny:
            - {pkg: github.com/errand-run/errand, desc: a leaf imports nothing of ours but the memory budget}
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: ^(internal/egress|internal/testserver|e2e|bench|examples)/|_test\.go$
        linters: [forbidigo]
      # A mock's client may be gone by the time it answers.
      - path: _test\.go$
        linters: [errcheck]
        text: (\.Write|WriteString|io\.Copy|MarshalWrite|\.Encode)` is not checked

# Builds the archives and packages into dist/; see docs/install.md.
version: 2
project_name: convene

env:
  - CGO_ENABLED=0

before:
  hooks:
    - rm -rf build
    - env SOURCE_DATE_EPOCH={{ .CommitTimestamp }} go run -trimpath -tags packaging ./cmd/convene build
    - gzip -9nr build/man
    - .ci/notices build/THIRD-PARTY-NOTICES

builds:
  - main: ./cmd/convene
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64]
    flags: [-trimpath, -buildvcs=true]
    ldflags: ["-s -w -X main.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    wrap_in_directory: true
    files:
      - LICENSE
      - {src: build/THIRD-PARTY-NOTICES, strip_parent: true}
      - README.md
      - docs/*
      - examples/*.{yaml,sh,sbatch,json,txt,service}
      - internal/plan/schema.json # the examples name it, for editors
      - {src: build/man/*, dst: man}
      - {src: build/completions/*, dst: completions}

nfpms:
  - formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    maintainer: The convene project
    license: Apache-2.0
    section: admin
    description: |-
      run work on overlapping groups, never two that share a member
      convene runs a command once for every committee of members, as many at a time
      as possible, on one machine or on many, with no coordinator.
    contents:
      - {src: examples/convene@.service, dst: /usr/lib/systemd/system/convene@.service}
      - {dst: /etc/convene, type: dir}
      - {src: build/man/*, dst: /usr/share/man/man1/}
      - {src: build/completions/convene.bash, dst: /usr/share/bash-completion/completions/convene}
      - {src: build/completions/_convene, dst: /usr/share/zsh/vendor-completions/_convene}
      - {src: build/completions/convene.fish, dst: /usr/share/fish/vendor_completions.d/convene.fish}
      - {src: LICENSE, dst: /usr/share/doc/convene/copyright}
      - {src: build/THIRD-PARTY-NOTICES, dst: /usr/share/doc/convene/THIRD-PARTY-NOTICES}
      - {src: README.md, dst: /usr/share/doc/convene/README.md}
      - {src: docs/*, dst: /usr/share/doc/convene/docs/}
      - {src: "examples/*.{yaml,sh,sbatch,json,txt,service}", dst: /usr/share/doc/convene/examples/}

changelog:
  disable: true

release:
  disable: true

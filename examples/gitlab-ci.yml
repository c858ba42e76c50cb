# Gates a build of HTCondor. Include this file from .gitlab-ci.yml. It expects a job in the build
# stage that leaves the .deb files to test in an artifact folder named debs, and a runner that
# starts privileged containers.
variables:
  # What pip installs Crosswind from. Pin it to a commit or a version.
  CROSSWIND: git+https://example.org/crosswind.git@COMMIT
  CROSSWIND_PROFILE: release

.crosswind:
  image: debian:trixie
  before_script:
    - apt-get update
    - apt-get install -y --no-install-recommends ca-certificates git python3-venv
    - python3 -m venv /opt/crosswind
    - /opt/crosswind/bin/pip install "$CROSSWIND"
    - export PATH="/opt/crosswind/bin:$PATH"

crosswind-shard:
  extends: .crosswind
  stage: test
  parallel: 4
  timeout: 90 minutes
  cache:
    key: crosswind
    paths: [crosswind-cache/]
    when: always
  script:
    # QEMU and e2fsprogs make the i686 VM, in which the release profile tests a 32-bit build.
    - |
      apt-get install -y --no-install-recommends mmdebstrap debian-archive-keyring \
        nftables dnsmasq-base iproute2 qemu-system-x86 e2fsprogs
    # The cache holds owners and devices that GitLab's own archive would lose. It is made afresh
    # each week, before the candidate, which differs every time, goes into it.
    - |
      packed="crosswind-cache/$(date +%G-%V).tar"
      if [ -e "$packed" ]; then
        tar --numeric-owner -xf "$packed" -C "$HOME"
      else
        crosswind setup
        tar --numeric-owner -cf cache.tar -C "$HOME" .cache/crosswind
        rm -rf crosswind-cache
        mkdir crosswind-cache
        mv cache.tar "$packed"
      fi
    - >
      crosswind run --profile "$CROSSWIND_PROFILE" --build debs
      --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --out "shards/$CI_NODE_INDEX"
  artifacts:
    when: always
    paths: [shards/]
    expire_in: 1 week

# A shard that never reported makes this job fail as incomplete.
crosswind-verdict:
  extends: .crosswind
  stage: test
  needs: [crosswind-shard]
  when: always
  script:
    - crosswind merge shards/* --out results
  artifacts:
    when: always
    paths: [results/]
    reports:
      junit: results/junit.xml

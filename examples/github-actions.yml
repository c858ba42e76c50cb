# Gates a build of HTCondor. Copy this file to .github/workflows/crosswind.yml, and call it after
# the job that uploads your .deb files:
#
#   gate:
#     needs: build
#     uses: ./.github/workflows/crosswind.yml
#     with:
#       artifact: debs
#       crosswind: git+https://example.org/crosswind.git@COMMIT
name: Crosswind

on:
  workflow_call:
    inputs:
      artifact:
        description: The artifact that holds the .deb files to test
        type: string
        required: true
      crosswind:
        description: What pip installs Crosswind from, pinned to a commit or a version
        type: string
        required: true
      profile:
        description: smoke, release or nightly
        type: string
        default: release

permissions:
  contents: read

env:
  CROSSWIND: ${{ inputs.crosswind }}

jobs:
  shard:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        index: [1, 2, 3, 4]
    steps:
      - name: Install Crosswind
        run: |
          sudo apt-get update
          # QEMU and e2fsprogs make the i686 VM, in which the release profile tests a 32-bit build.
          sudo apt-get install -y --no-install-recommends mmdebstrap debian-archive-keyring \
            nftables dnsmasq-base iproute2 qemu-system-x86 e2fsprogs python3-venv
          python3 -m venv venv
          venv/bin/pip install "$CROSSWIND"

      - name: Name this week's cache
        id: week
        run: echo "name=$(date +%G-%V)" >>"$GITHUB_OUTPUT"

      - uses: actions/cache/restore@v4
        id: cache
        with:
          path: crosswind-cache.tar
          key: crosswind-${{ steps.week.outputs.name }}

      # The cache holds root's files and devices, which only root's tar keeps.
      - name: Unpack the cache
        if: steps.cache.outputs.cache-hit == 'true'
        run: sudo tar --numeric-owner -xf crosswind-cache.tar -C /root

      # It is packed before the candidate, which differs every time, goes into it.
      - name: Fill the cache
        if: steps.cache.outputs.cache-hit != 'true'
        run: |
          sudo -H venv/bin/crosswind setup
          sudo tar --numeric-owner -cf crosswind-cache.tar -C /root .cache/crosswind

      - uses: actions/cache/save@v4
        if: steps.cache.outputs.cache-hit != 'true' && matrix.index == 1
        with:
          path: crosswind-cache.tar
          key: ${{ steps.cache.outputs.cache-primary-key }}

      - uses: actions/download-artifact@v4
        with:
          name: ${{ inputs.artifact }}
          path: candidate

      - name: Run the shard
        env:
          PROFILE: ${{ inputs.profile }}
          SHARD: ${{ matrix.index }}/${{ strategy.job-total }}
        run: |
          trap 'sudo chown -R "$USER" results' EXIT
          sudo -H venv/bin/crosswind run --profile "$PROFILE" --build candidate \
            --shard "$SHARD" --out results

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: crosswind-shard-${{ matrix.index }}
          overwrite: true
          path: |
            results/results.json
            results/evidence

  # Make this job the required check. A shard that never reported makes it fail as incomplete.
  verdict:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    steps:
      - name: Install Crosswind
        run: |
          python3 -m venv venv
          venv/bin/pip install "$CROSSWIND"

      - uses: actions/download-artifact@v4
        with:
          pattern: crosswind-shard-*
          path: shards

      - name: Merge the shards
        run: venv/bin/crosswind merge shards/* --out results

      - name: Show the summary
        if: ${{ !cancelled() && hashFiles('results/summary.md') != '' }}
        run: cat results/summary.md >>"$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: crosswind-results
          overwrite: true
          path: results

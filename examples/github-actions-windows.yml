# Gates a Windows build of HTCondor on a self-hosted Windows machine. Crosswind itself runs on a
# self-hosted Linux runner, which reaches that machine over SSH and shares a spare Ethernet
# segment with it: docs/windows.md sets both up. The driver has not yet met real Windows.
#
# Copy this file to .github/workflows/crosswind-windows.yml, and call it after your builds:
#
#   gate:
#     needs: [build-linux, build-windows]
#     uses: ./.github/workflows/crosswind-windows.yml
#     with:
#       linux-artifact: debs
#       windows-artifact: msi
#       crosswind: git+https://example.org/crosswind.git@COMMIT
#
# A build runs as root on the runner and as Local System on Windows, so never call it for a pull
# request from a fork.
name: Crosswind on Windows

on:
  workflow_call:
    inputs:
      linux-artifact:
        description: The artifact with the .deb files for the manager and the submit host
        type: string
        required: true
      windows-artifact:
        description: The artifact with one MSI or one zip
        type: string
        required: true
      crosswind:
        description: What pip installs Crosswind from, pinned to a commit or a version
        type: string
        required: true

permissions:
  contents: read

jobs:
  windows:
    runs-on: [self-hosted, linux]
    timeout-minutes: 720
    # The machine serves one lab at a time.
    concurrency: crosswind-windows
    env:
      # Kept on the runner, with the private key that it names.
      SITE: /etc/crosswind/site.toml
    steps:
      - name: Install Crosswind
        env:
          CROSSWIND: ${{ inputs.crosswind }}
        run: |
          sudo rm -rf venv linux windows results
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends mmdebstrap debian-archive-keyring \
            nftables dnsmasq-base iproute2 qemu-system-x86 e2fsprogs python3-venv \
            gcc-mingw-w64-x86-64-win32 msitools
          python3 -m venv venv
          venv/bin/pip install "$CROSSWIND"

      - uses: actions/download-artifact@v4
        with:
          name: ${{ inputs.linux-artifact }}
          path: linux

      - uses: actions/download-artifact@v4
        with:
          name: ${{ inputs.windows-artifact }}
          path: windows

      - name: Check the Windows machine
        run: sudo -H venv/bin/crosswind doctor --site "$SITE" --build linux --build windows/*

      # Without --require-platform, a site file that had lost its Windows machine would pass.
      - name: Run the Windows cells
        run: |
          trap 'sudo chown -R "$USER" results' EXIT
          sudo -H venv/bin/crosswind run --profile release -k windows-x86_64 -n 0 \
            --site "$SITE" --build linux --build windows/* \
            --require-platform windows-x86_64 --out results

      - name: Show the summary
        if: ${{ !cancelled() && hashFiles('results/summary.md') != '' }}
        run: cat results/summary.md >>"$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: crosswind-windows
          overwrite: true
          path: results
